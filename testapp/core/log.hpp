#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace discobench {

/// Passes a line of the library's log on to the agent, which gives it a time and a name. Not by spdlog,
/// which would add a twentieth to the time that each of thousands of processes takes to load.
inline void log_library_line(bool error, std::string_view text) {
  const std::string line = (error ? "error: " : "warning: ") + std::string(text) + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);  // In one piece, whatever other threads write
}

}  // namespace discobench

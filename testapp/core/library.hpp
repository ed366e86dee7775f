// The DDS library that this process has loaded.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include "proto/participant.pb.h"

namespace discobench {

/// The library that this process really loaded, which may not be the one that it was built against.
/// `file_stem` is the start of its file's name, and `built_against` stands in if that has no version.
v1::Library loaded_library(const std::string& vendor, const std::string& file_stem,
                           const std::string& built_against);

/// The folder of the shared library whose file's name starts so.
std::filesystem::path library_folder(const std::string& file_stem);

/// Passes a line of the library's log on to the agent, which gives it a time and a name. Not by spdlog,
/// which would add a twentieth to the time that each of thousands of processes takes to load.
inline void log_library_line(bool error, std::string_view text) {
  const std::string line = (error ? "error: " : "warning: ") + std::string(text) + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);  // In one piece, whatever other threads write
}

}  // namespace discobench

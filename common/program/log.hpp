#pragma once

#include <spdlog/spdlog.h>

#include <string>

namespace discobench {

/// The form of a line in every log file.
inline constexpr const char* log_file_pattern = "%Y-%m-%d %H:%M:%S.%e %l: %v";

/// Sends spdlog's lines of `level` and above to standard error. Sinks that are added afterwards
/// also get the `info` lines that this level hides.
void log_to_stderr(const std::string& level, const std::string& pattern = "%^%l%$: %v");

}  // namespace discobench

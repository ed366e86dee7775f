// What each of discobench's programs has: its version, its log and Ctrl-C.
#pragma once

#include <spdlog/spdlog.h>
#include <string>

namespace discobench {

/// Campaign.method. docs/results.md says what each revision changed.
inline constexpr unsigned method_revision = 2;

std::string version();

/// The form of a line in every log file.
inline constexpr const char* log_file_pattern = "%Y-%m-%d %H:%M:%S.%e %l: %v";

/// Sends spdlog's lines of `level` and above to standard error. Sinks that are added afterwards
/// also get the `info` lines that this level hides.
void log_to_stderr(const std::string& level, const std::string& pattern = "%^%l%$: %v");

/// From now on SIGINT, SIGTERM and SIGHUP only set a flag. A second one ends the process at once.
void catch_interrupts();

/// Throws an Error with the status `interrupted` if the flag is set.
void check_interrupt();

}  // namespace discobench

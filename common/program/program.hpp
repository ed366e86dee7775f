// What each of discobench's programs has: its version, its log, Ctrl-C and standard output.
#pragma once

#include <spdlog/spdlog.h>
#include <ostream>
#include <streambuf>
#include <string>
#include <string_view>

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

// Standard output that names the cause when it cannot be written.

/// Throws a failure if it cannot be written, unless its reader has only gone away.
void print(std::string_view text);

/// The same as a stream. What has not been flushed when it is destroyed is lost.
class StandardOutput final : private std::streambuf, public std::ostream {
 public:
  StandardOutput() : std::ostream(this) { exceptions(badbit); }  // Which lets the failure through

 private:
  int overflow(int c) override;
  std::streamsize xsputn(const char* text, std::streamsize size) override;
  int sync() override;

  std::string pending_;
};

}  // namespace discobench

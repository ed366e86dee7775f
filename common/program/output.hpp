// Standard output that names the cause when it cannot be written.
#pragma once

#include <ostream>
#include <streambuf>
#include <string>
#include <string_view>

namespace discobench {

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

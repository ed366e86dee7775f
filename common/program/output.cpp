#include "common/program/output.hpp"

#include <cerrno>
#include <cstdio>
#include <utility>

#include "common/error.hpp"

namespace discobench {

void print(std::string_view text) {
  if ((std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) &&
      errno != EPIPE) {
    throw system_failure("write to standard output");
  }
}

int StandardOutput::overflow(int c) {
  pending_ += static_cast<char>(c);
  return c;
}

std::streamsize StandardOutput::xsputn(const char* text, std::streamsize size) {
  constexpr std::size_t block = 65536;
  if (pending_.append(text, size).size() >= block) {
    sync();
  }
  return size;
}

int StandardOutput::sync() {
  std::string text;
  text.swap(pending_);
  print(text);
  return 0;
}

}  // namespace discobench

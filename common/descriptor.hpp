#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace discobench {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Descriptor read;
  Descriptor write;
};

/// Passes on a system call's result, or throws "cannot <action>: <errno>" if it is negative.
int checked(int result, std::string_view action);

Pipe make_pipe();
/// A file that lives in memory, holds `content` and is positioned at its start.
Descriptor memory_file(std::string_view content = {});
/// Reads until the end, or until it has more than `limit` bytes.
std::string read_all(int fd, std::size_t limit = std::numeric_limits<std::size_t>::max());
void write_all(int fd, std::string_view bytes, std::string_view what);

}  // namespace discobench

#include "common/descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "common/error.hpp"

namespace discobench {

void Descriptor::close() {
  if (fd_ >= 0) {
    ::close(std::exchange(fd_, -1));
  }
}

int checked(int result, std::string_view action) {
  if (result < 0) {
    throw system_failure(std::string(action));
  }
  return result;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor memory_file(std::string_view content) {
  Descriptor file(checked(memfd_create("discobench", MFD_CLOEXEC), "make a file in memory"));
  write_all(file.get(), content, "a file in memory");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string read_all(int fd, std::size_t limit) {
  std::string content;
  std::array<char, 8192> buffer{};
  while (content.size() <= limit) {
    const ssize_t size = read(fd, buffer.data(), buffer.size());
    if (size > 0) {
      content.append(buffer.data(), size);
    } else if (size == 0) {
      break;
    } else if (errno != EINTR) {
      throw system_failure("read");
    }
  }
  return content;
}

void write_all(int fd, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    const ssize_t size = write(fd, bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else if (errno != EINTR) {
      throw system_failure("write " + std::string(what));
    }
  }
}

}  // namespace discobench

#include "common/file.hpp"
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstdlib>
#include "common/error.hpp"
#include "common/text.hpp"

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

namespace {

void write_file(const std::filesystem::path& path, std::string_view content, int flags, mode_t mode) {
  const Descriptor file(
      checked(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode), "create " + path.string()));
  write_all(file.get(), content, path.string());
}

}  // namespace

std::string read_if_present(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  try {
    return file ? read_all(file.get()) : "";
  } catch (const Error&) {
    return "";  // A process may end while its file in /proc is read
  }
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = path.string() + "." + std::to_string(getpid()) + ".tmp";
  try {
    write_file(draft, content, O_TRUNC, 0666);
    checked(rename(draft.c_str(), path.c_str()), "replace " + path.string());
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
}

void overwrite_file(const std::filesystem::path& path, std::string_view content) {
  write_file(path, content, O_TRUNC, 0666);
}

void append_to_file(const std::filesystem::path& path, std::string_view content) {
  write_file(path, content, O_APPEND, 0666);
}

void write_private_file(const std::filesystem::path& path, std::string_view content) {
  write_file(path, content, O_EXCL, 0600);
}

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string pattern = (parent / "discobench-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    throw system_failure("make a folder in " + parent.string());
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace discobench

// Files and their descriptors.
#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include "common/error.hpp"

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

/// A file's bytes, or nothing if it cannot be read: for /proc and /sys.
std::string read_if_present(const std::filesystem::path& path);

/// Replaces the file in one step, so that no reader sees half of it.
void replace_file(const std::filesystem::path& path, std::string_view content);

/// In place, as a device or a pipe needs it.
void overwrite_file(const std::filesystem::path& path, std::string_view content);

/// Creates the file if it is not there.
void append_to_file(const std::filesystem::path& path, std::string_view content);

/// Creates a file that only its owner can read.
void write_private_file(const std::filesystem::path& path, std::string_view content);

/// The folder of the running program, where discobench's other programs are too.
std::filesystem::path program_folder();

/// A new private folder, removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace discobench

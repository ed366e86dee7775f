#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "common/error.hpp"

namespace discobench {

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

#include "common/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "common/descriptor.hpp"
#include "common/text.hpp"

namespace discobench {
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
  const Descriptor file(
      checked(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), "open " + path.string()));
  write_all(file.get(), content, path.string());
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

#include "agent/host/shared_memory.hpp"

#include <algorithm>
#include <filesystem>

#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::string_view shared_folder = "/dev/shm/";

std::set<std::string> shared_files() {
  std::set<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(shared_folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.insert(entry->path().filename());
  }
  return names;
}

}  // namespace

SharedMemoryFiles::SharedMemoryFiles() : older_(shared_files()) {}

void SharedMemoryFiles::note(std::uint64_t pid) {
  for (const std::string& line : split(read_if_present("/proc/" + std::to_string(pid) + "/maps"), '\n')) {
    if (const std::size_t at = line.find(" " + std::string(shared_folder)); at != std::string::npos) {
      mapped_.insert(line.substr(at + 1 + shared_folder.size()));
    }
  }
}

SharedMemoryFiles::~SharedMemoryFiles() {
  for (const std::string& name : shared_files()) {
    const auto belongs_to = [&](const std::string& mapped) {
      return name == mapped || name.starts_with(mapped + "_") || name.starts_with("sem." + mapped + "_");
    };
    if (std::error_code ignored; !older_.contains(name) && std::ranges::any_of(mapped_, belongs_to)) {
      std::filesystem::remove(std::string(shared_folder) + name, ignored);
    }
  }
}

}  // namespace discobench

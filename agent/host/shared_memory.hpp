#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace discobench {

/// A killed participant leaves its shared-memory transport's files in /dev/shm. This removes them.
class SharedMemoryFiles {
 public:
  SharedMemoryFiles();
  SharedMemoryFiles(const SharedMemoryFiles&) = delete;
  SharedMemoryFiles& operator=(const SharedMemoryFiles&) = delete;
  /// Removes the noted files and the locks that are named after them, unless they are older than this.
  ~SharedMemoryFiles();

  /// Notes what a running process has mapped.
  void note(std::uint64_t pid);

 private:
  std::set<std::string> older_;
  std::set<std::string> mapped_;
};

}  // namespace discobench

// Control groups of the lab's own that limit threads' CPU time, in either version of the kernel's interface.
#pragma once

#include <sys/types.h>
#include <filesystem>
#include <string>
#include <vector>
#include "common/file.hpp"

namespace discobench {

/// What discobench-lab must be started through to get such groups; nothing where it can make them itself.
/// Throws bad input, with the remedy, where it cannot get any.
std::vector<std::string> cpu_group_launcher();

/// Removes the groups that a lab has left behind because it was killed.
void remove_stale_cpu_groups();

/// A tree of groups below this process's own. Paths are from its top. Destroying it removes those that are
/// empty.
class CpuGroups {
 public:
  CpuGroups();
  CpuGroups(const CpuGroups&) = delete;
  CpuGroups& operator=(const CpuGroups&) = delete;
  ~CpuGroups();

  /// A `leaf` gets no groups below it.
  void make(const std::filesystem::path& group, bool leaf) const;
  void limit(const std::filesystem::path& group, double cores, double period_s) const;
  void lift(const std::filesystem::path& group) const;
  /// A thread that has just ended is passed over.
  void move(pid_t thread, const std::filesystem::path& group) const;
  /// All below the top that are empty.
  void prune() const;

 private:
  bool unified_;
  std::filesystem::path top_;
  Descriptor lock_;  // On the top, for as long as this lab lives
};

}  // namespace discobench

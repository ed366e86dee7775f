// Starting programs.
#pragma once

#include <sys/types.h>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>
#include "common/units.hpp"

namespace discobench {

inline constexpr std::uint32_t max_niceness = 19;

/// How to start a program. No shell is involved, and it inherits nothing that is not listed.
struct Launch {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=VALUE
  std::filesystem::path folder;          // Its working folder; ours if empty
  std::vector<int> descriptors;          // Ours, which become its 0, 1, 2...; -1 gives /dev/null
  /// What it gets when the *thread* that started it ends, however that happens; 0 for nothing.
  int orphan_signal = SIGKILL;
  int niceness = 0;                 // On top of ours
  bool first_to_be_killed = false;  // When memory runs out
};

/// A child in a process group of its own, so that Ctrl-C reaches only its parent. Destroying this
/// kills that group and reaps the child.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(Process&& other) noexcept;
  Process& operator=(Process&& other) noexcept;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Signals its whole group.
  void signal(int number) const;
  /// Its wait status, or nothing if it is still running after `patience`.
  std::optional<int> wait_for(Clock::duration patience);
  /// Kills its group, and gives its wait status.
  int kill();

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

/// "exited with status 1", "was killed by signal 6 (Aborted)".
std::string describe_exit(int wait_status);

/// This process's environment, for a child that is to behave as if the user had started it.
std::vector<std::string> own_environment();

/// Looks in PATH and then in the system's folders; empty if the program is not there.
std::filesystem::path find_program(const std::string& name);

}  // namespace discobench

#pragma once

#include <map>

#include "agent/run/running_process.hpp"

namespace discobench {

/// Defining one of these in a file of agent/actions/ tells the agent what an action does to a process.
struct ActionKind {
  /// Called ahead of `at`, its instant.
  using Begin = void (*)(const v1::Action& action, RunningProcess& process, Clock::time_point at);
  /// When it ended, or nothing if it goes on.
  using EndedNs = std::optional<std::uint64_t> (*)(const v1::Action& action, const RunningProcess& process);

  ActionKind(v1::Action::KindCase kind, Begin first, EndedNs last = nullptr) noexcept
      : begin(first), ended_ns(last) {
    all()[kind] = this;
  }

  static std::map<v1::Action::KindCase, const ActionKind*>& all() {
    static std::map<v1::Action::KindCase, const ActionKind*> kinds;
    return kinds;
  }

  Begin begin;
  EndedNs ended_ns;  // Null if the phase does not wait for it
};

}  // namespace discobench

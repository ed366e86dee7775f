// What an action of a phase does to a process.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "agent/run/running_process.hpp"

namespace discobench {

/// Defining one of these in a file of agent/actions/ tells the agent what an action does to a process.
struct ActionKind {
  /// Ahead is when the phase's command arrives, for a process that keeps the time itself.
  enum class Called : std::uint8_t { ahead, at_its_instant };
  using Begin = void (*)(const v1::Action& action, RunningProcess& process, Clock::time_point at);
  /// When it ended, or nothing if it goes on.
  using EndedNs = std::optional<std::uint64_t> (*)(const v1::Action& action, const RunningProcess& process);

  ActionKind(v1::Action::KindCase kind, Called when, Begin first, EndedNs last = nullptr) noexcept
      : called(when), begin(first), ended_ns(last) {
    all()[kind] = this;
  }

  static std::map<v1::Action::KindCase, const ActionKind*>& all() {
    static std::map<v1::Action::KindCase, const ActionKind*> kinds;
    return kinds;
  }

  static std::optional<std::uint64_t> until_gone(const v1::Action& /*action*/,
                                                 const RunningProcess& process) {
    return process.gone_ns();
  }

  Called called;
  Begin begin;
  EndedNs ended_ns;  // Null if the phase does not wait for it
};

}  // namespace discobench

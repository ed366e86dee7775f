// Gives a phase's goals to a host's participants.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/run/running_process.hpp"

namespace discobench {

class GoalGiver {
 public:
  /// Once the phase's processes have been told when to start.
  void give(const v1::Phase& phase, const v1::Command::Begin& begin, Processes& processes);

 private:
  std::vector<std::uint64_t> gone_;  // All so far, for a newcomer
};

v1::Living living_among(const Processes& processes);
/// Each participant must know all the others among those.
void tell_of_living(const v1::Living& living, Processes& processes);

/// When the last participant got to its goal; nothing while some are not there.
std::optional<std::uint64_t> all_reached_ns(const Processes& processes);

/// Whether all that start from this instant on have been enabled, and have found their peers.
bool are_settled(const Processes& processes, Clock::time_point since);

}  // namespace discobench

// Notices processes that stand still: participants that a signal stops, and the agent itself, as when its
// control group is frozen or its virtual machine is paused.
#pragma once

#include <sys/types.h>
#include <map>
#include <optional>
#include <vector>

#include "common/program/machine.hpp"
#include "common/units.hpp"

namespace discobench {

class FreezeWatch {
 public:
  struct Freeze {
    pid_t child = 0;  // 0 for the agent
    Clock::time_point from;
    Clock::time_point to;
  };

  /// After each wait of the agent's, with the time at which that should have ended at the latest.
  void woke(Clock::time_point due);
  /// Takes in what has happened to the children so far.
  void look_at_children();
  /// Those that were not over at this instant. A child's ends are known to within the time between two waits.
  [[nodiscard]] std::vector<Freeze> since(Clock::time_point instant) const;

 private:
  Clock::time_point looked_ = Clock::now();
  Clock::time_point read_;
  std::optional<CpuQuota> quota_ = cpu_quota();
  double held_back_s_ = 0;  // When it was last read
  std::map<pid_t, Clock::time_point> stopped_;
  std::vector<Freeze> over_;
};

}  // namespace discobench

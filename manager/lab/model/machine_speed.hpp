// How fast this machine is just now. A shared one's speed drifts, and every modelled time with it.
#pragma once

#include <vector>

#include "common/units.hpp"

namespace discobench {

class MachineSpeed {
 public:
  /// Times a fixed piece of work, unless it has done so lately.
  void attend();
  /// The median so far. It is 1 on the machine of the manual's figures.
  [[nodiscard]] double read();

 private:
  Clock::time_point timed_;
  std::vector<double> seconds_;
};

}  // namespace discobench

// Takes the agents through one run: prepare, start, measure, hold, stop.
#pragma once

#include <functional>
#include <vector>

#include "manager/lab/lab.hpp"
#include "manager/run/observation.hpp"
#include "monitor/monitor.hpp"

namespace discobench {

struct Patience {
  Clock::duration timeout;  // For the participants to complete
  Clock::duration host;     // For a silent agent
};

/// Gives plan i to the lab's agent i. `tick` is called several times a second, and may throw to end the
/// run. A failure of the lab is part of the result, not an error.
Observation conduct(const Lab& lab, std::vector<v1::HostPlan> plans, const Patience& patience,
                    Monitor& monitor, const std::function<void()>& tick);

}  // namespace discobench

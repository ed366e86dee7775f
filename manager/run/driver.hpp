// Takes the agents through one run: prepare, start, measure, idle, join, hold, stop.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "manager/lab/lab.hpp"
#include "monitor/monitor.hpp"
#include "proto/observation.pb.h"

namespace discobench {

/// How a run is to go. All times are real.
struct Course {
  Clock::duration timeout{};  // From the start until the participants must be complete
  Clock::duration host_timeout{};
  Clock::duration pause{};  // Before idling or joining, on top of as long as discovery took
  Clock::duration idle{};
  std::optional<Clock::duration> joiners_timeout;  // If there are late joiners
  /// Whether the reports leave a doubt about other programs' load, which a longer look would settle.
  std::function<bool(const v1::Observation&)> wants_longer_look;
  /// Takes the next piece of a host's packet capture.
  std::function<void(std::size_t, const std::string&)> keep_capture;
};

/// Gives plan i to the lab's agent i. `tick` is called several times a second, and may throw to end the
/// run. A failure of the lab is part of the result, not an error.
v1::Observation conduct(const Lab& lab, std::vector<v1::HostPlan> plans, const Course& course,
                        Monitor& monitor, const std::function<void()>& tick);

}  // namespace discobench

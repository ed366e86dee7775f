// From the hosts' timelines to a run's intervals, and to what crossed the network. All of it is pure.
#pragma once

#include <string>
#include <vector>
#include "common/modelled_time.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// The shortest interval, and the span of the network's peak.
inline constexpr ModelledTime shortest_interval{0.1};

struct HostTimeline {
  std::string host;
  const v1::Timeline* timeline;
};

/// The same intervals for all hosts, by time and then by host.
std::vector<v1::IntervalResult> intervals_of(const std::vector<HostTimeline>& hosts, Slowdown slowdown);

/// All but `system_bytes_sent`; nothing unless every host has a timeline.
v1::SystemResult network_figures(const std::vector<HostTimeline>& hosts, Slowdown slowdown);

}  // namespace discobench

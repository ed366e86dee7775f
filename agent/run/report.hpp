// What an agent tells the manager of its participants at the hold, and once they are gone.
#pragma once

#include <vector>

#include "agent/host/freeze_watch.hpp"
#include "agent/run/running_process.hpp"

namespace discobench {

/// What their counters tell.
v1::Report report_on(Processes& processes);
void add_freezes(const std::vector<FreezeWatch::Freeze>& freezes, const Processes& processes,
                 v1::Report& report);

/// The taps' counts and the socket buffers.
v1::HostResult sum_up(const Processes& processes, const v1::Totals& totals);

}  // namespace discobench

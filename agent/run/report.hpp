// What an agent tells the manager of its participants: while they run, at the hold, and once they are gone.
#pragma once

#include "agent/host/freeze_watch.hpp"
#include "agent/run/pace_meter.hpp"
#include "agent/run/running_process.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// All but `participants`, `ready` and `sample`.
v1::Progress progress_of(const Processes& processes, Clock::time_point now);

/// The CPU time that they have used.
std::uint64_t cpu_ns_of(const Processes& processes);
PaceMeter::Sample gains_of(const Processes& processes, Clock::time_point now);

/// Of those that are to have started before `started_by`: at an instant that has just passed, or with 0 now,
/// and then with their memory.
v1::Snapshot take_snapshot(const Processes& processes, std::int64_t at_ns, Clock::time_point started_by);

/// What their counters tell.
v1::Report report_on(const Processes& processes);
void add_freezes(const std::vector<FreezeWatch::Freeze>& freezes, const Processes& processes,
                 v1::Report& report);

/// The taps' counts and the socket buffers.
v1::HostResult sum_up(const Processes& processes);

}  // namespace discobench

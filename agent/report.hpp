// What an agent tells the manager of its participants: while they run, at the hold, and once they are gone.
#pragma once

#include <deque>

#include "agent/participant_process.hpp"
#include "proto/agent.pb.h"

namespace discobench {

using Processes = std::deque<ParticipantProcess>;

/// All but `participants`, `ready` and `sample`.
v1::Progress progress_of(const Processes& processes, Clock::time_point now);

/// All but the witnesses and the log.
v1::Report report_on(const Processes& processes, const v1::HostPlan& plan);

/// The taps' counts and the socket buffers.
v1::HostResult sum_up(const Processes& processes);

}  // namespace discobench

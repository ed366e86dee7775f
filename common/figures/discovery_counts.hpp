// From a participant's counters to its figures of discovery.
#pragma once

#include "proto/agent.pb.h"
#include "proto/counters.hpp"

namespace discobench {

/// All that the counters tell. A server has no moment of completion, so its figures are its totals, which
/// may be null.
v1::ParticipantResult read_result(const Counters& counters, const v1::Participant& participant,
                                  std::int64_t start_ns, const v1::Totals* totals);

}  // namespace discobench

// From a participant's counters to its figures of latency and throughput.
#pragma once

#include "proto/counters.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Adds the figures of a latency or throughput test. The participant is complete only once it has finished.
void read_exchange(const Counters& counters, const v1::Participant& participant, const v1::Exchange& exchange,
                   v1::ParticipantResult& result);

}  // namespace discobench

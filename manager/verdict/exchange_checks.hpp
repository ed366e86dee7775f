// What a latency or throughput run adds to the verdict.
#pragma once

#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// Gives each host's UDP errors to one of its participants, so that they add up to the run's.
void attribute_udp_drops(const v1::Run& run, std::vector<v1::ParticipantResult>& participants);

/// Each is empty if it does not apply.
std::string why_exchange_invalid(const v1::Settings& settings,
                                 const std::vector<v1::ParticipantResult>& participants);
std::string why_exchange_incomplete(const v1::Settings& settings,
                                    const std::vector<v1::ParticipantResult>& participants);

}  // namespace discobench

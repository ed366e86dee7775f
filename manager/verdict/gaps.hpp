// Which of a plan's matches a stalled run lacks, and which hosts did not hear each other.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "manager/plan/plan.hpp"
#include "proto/observation.pb.h"

namespace discobench {

/// Fills in `gaps` and `matches_missing`.
void locate_gaps(const Plan& plan, const v1::Observation& seen, const v1::Run& run,
                 const std::vector<v1::ParticipantResult>& participants, v1::Diagnosis& diagnosis);

/// The host at one end of every missing match, whose other end is elsewhere; empty if there is none. Of two
/// hosts, neither is more apart than the other.
std::string host_apart(const Plan& plan, const v1::Observation& seen, const v1::Run& run,
                       const std::vector<v1::ParticipantResult>& participants);

/// Pairs of hosts, listener first, whose participants must talk for the run to complete.
struct Links {
  std::set<std::pair<std::uint32_t, std::uint32_t>> heard;
  std::set<std::pair<std::uint32_t, std::uint32_t>> silent;
};

/// Only hosts whose participants have spoken count as silent.
Links links_between_hosts(const Plan& plan, const v1::Observation& seen);

}  // namespace discobench

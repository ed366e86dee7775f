// From what an agent read to each participant's figures. All of it is pure.
#pragma once

#include "proto/agent.pb.h"
#include "proto/counters.hpp"

namespace discobench {

/// Works the report's `participants` and `totals_overrun_s` out from its `readings`, which it drops.
void add_figures(const v1::HostPlan& plan, v1::Report& report);

/// All that the counters tell. A server has no moment of completion, so its figures are its totals, which
/// may be null.
v1::ParticipantResult read_result(const Counters& counters, const v1::Participant& participant,
                                  std::int64_t start_ns, const v1::Totals* totals);

/// Adds the figures of a latency or throughput test. The participant is complete only once it has finished.
void read_exchange(const Counters& counters, const v1::Participant& participant, const v1::Exchange& exchange,
                   v1::ParticipantResult& result);

inline double number(std::uint64_t count) {
  return static_cast<double>(count);
}

/// A latency is half a round trip.
inline double one_way_us(std::uint64_t round_trip_ns) {
  return number(round_trip_ns) / 2000;
}

inline double seconds_between(std::uint64_t from_ns, std::uint64_t to_ns) {
  return static_cast<double>(static_cast<std::int64_t>(to_ns - from_ns)) / 1e9;
}

}  // namespace discobench

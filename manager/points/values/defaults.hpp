// The defaults that depend on what a point describes, or on its lab. A key that was given is never changed.
#pragma once

#include <span>
#include <string>

#include "proto/results.pb.h"

namespace discobench {

/// The `qos` of one of the point's groups, which runs this test application.
std::string usual_qos(const v1::Settings& point, const v1::Description& testapp);

/// For a point whose `qos` is as it was given.
v1::ParticipantIds usual_participant_ids(const v1::Settings& point);

/// Whether the two sides' latency depends on the cores that one machine's kernel gives them. It is the
/// default of `pin_cpu`.
bool competes_for_cores(const v1::Settings& point, std::span<const v1::Host> hosts);

inline bool counts_endpoints(const v1::Settings& point) {
  return point.has_writers_per_topic() || point.has_readers_per_topic();
}

/// Fills in the counts of topics, writers and readers that were left out.
void complete_workload(v1::Settings& settings);

/// A search's budget, on the clock that `timeout` is on.
double budget_as_timeout_s(const v1::Search& search, const v1::Settings& point);

/// `idle`, rounded up to whole periods of the announcements that are in force. Over any other span, the rates
/// would depend on where those fall.
double whole_idle_periods_s(const v1::Settings& in_force);

}  // namespace discobench

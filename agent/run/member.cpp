#include "agent/run/member.hpp"

#include <numeric>

#include "proto/participant.hpp"

namespace discobench {

Member::Member(const v1::Participant& described, const v1::Configuration& configuration, Counters& block)
    : participant(described),
      counters(block),
      secure_(configuration.secure()),
      launched_(configuration.launcher()),
      nodes_due_(described.nodes_expected()),
      peers_(peers_to_authenticate(described)) {
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    due_.push_back(endpoint.matches_expected());
  }
  counters.by_wire = discobench::is_by_wire(configuration, described) ? 1 : 0;
  waits_ = matches_due() > 0 || is_by_wire();
}

void Member::aim(const v1::Goal& goal) {
  for (const auto& [endpoint, matches] : goal.matches()) {
    due_.at(endpoint) = matches;
  }
  nodes_due_ = goal.has_nodes() ? goal.nodes() : nodes_due_;
  goal_ = goal.number();
  peers_ = goal.peers();
  waits_ = true;
}

void Member::share_goal_of(const Member& first) {
  goal_ = first.goal_;
  peers_ = first.peers_;
}

std::uint32_t Member::matches_due() const {
  return is_by_wire() ? 0 : std::reduce(due_.begin(), due_.end());
}

std::optional<std::uint64_t> Member::reached_ns() const {
  if (has_left()) {
    return 0;
  }
  if (secure_ && (counters.peers_authenticated < peers_ ||
                  (counters.authenticated_ns == 0 && participant.peers_expected() > 0))) {
    return std::nullopt;
  }
  std::uint64_t ns = counters.complete_ns;
  if (goal_ > 0) {
    ns = counters.goal_reached == goal_ ? counters.rematched_ns.load() : 0;
  }
  return waits_ && ns == 0 ? std::nullopt : std::optional(std::max(ns, counters.authenticated_ns.load()));
}

v1::Totals traffic_of(const Counters& counters) {
  v1::Totals totals;
  totals.set_bytes_sent(counters.traffic.all_bytes_sent());
  totals.set_bytes_received(counters.traffic.bytes_received);
  totals.set_packets_sent(counters.traffic.packets_sent);
  totals.set_packets_received(counters.traffic.packets_received);
  return totals;
}

v1::Totals totals_at(const Counters& counters, std::int64_t at_ns, v1::Totals now) {
  // A checkpoint precedes the first datagram of each millisecond, so the first one from the instant
  // on holds the totals at that instant; and if there is none, nothing has happened since.
  const std::uint64_t ring = counters.checkpoints.size();
  while (true) {
    const std::uint64_t written = counters.checkpoints_written;
    const std::uint64_t oldest = written - std::min(written, ring - 8);  // Clear of the writer
    std::uint64_t first = written;
    while (first > oldest &&
           static_cast<std::int64_t>(counters.checkpoints[(first - 1) % ring].at_ns) >= at_ns) {
      --first;
    }
    if (first == written) {
      now.set_at_ns(at_ns);
      return now;
    }
    const Checkpoint& found = counters.checkpoints[first % ring];
    v1::Totals totals = now;
    totals.set_at_ns(first == oldest && oldest > 0 ? static_cast<std::int64_t>(found.at_ns) : at_ns);
    totals.set_cpu_ns(found.cpu_ns);
    totals.set_bytes_sent(found.bytes_sent);
    totals.set_bytes_received(found.bytes_received);
    totals.set_packets_sent(found.packets_sent);
    totals.set_packets_received(found.packets_received);
    if (counters.checkpoints_written < first + ring) {  // Or the writer came round while we read
      return totals;
    }
  }
}

}  // namespace discobench

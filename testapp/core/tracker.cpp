#include "testapp/core/tracker.hpp"

#include <algorithm>
#include "testapp/clock/slowdown.hpp"

namespace discobench {
namespace {

void mark(Counter& instant) {
  std::uint64_t never = 0;
  instant.compare_exchange_strong(never, real_now_ns());
}

}  // namespace

Tracker::Tracker(const v1::Participant& participant, bool secure, Counters& counters, Tap& tap)
    : counters_(counters), tap_(tap), peers_expected_(participant.peers_expected()) {
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    endpoints_.push_back({.expected = endpoint.matches_expected(), .later = endpoint.matches_later()});
    endpoints_to_rematch_ += endpoint.matches_later() > 0 ? 1 : 0;
    endpoints_waiting_ += endpoint.matches_expected() > 0 ? 1 : 0;
  }
  if (secure) {
    to_authenticate_ = std::max(1U, peers_expected_);  // A server's client has at least its server
    to_authenticate_later_ = to_authenticate_ + participant.peers_later();
  }
  has_matches_to_reach_ = endpoints_waiting_ > 0;
  awaits_joiners_ = endpoints_to_rematch_ > 0 || to_authenticate_later_ > to_authenticate_;
}

void Tracker::starting() {
  counters_.cpu_at_start_ns = cpu_time_ns();
  mark(counters_.started_ns);
  if (!has_matches_to_reach_) {
    tap_.begin_checkpoints();
  }
}

void Tracker::enabled() {
  mark(counters_.enabled_ns);
}

void Tracker::matched(int endpoint, std::uint32_t current, std::uint32_t total) {
  const std::lock_guard lock(mutex_);
  Endpoint& known = endpoints_.at(endpoint);
  // The matches that it has ever had only grow, and so do those that it has lost.
  if (total < known.total || total - current < known.total - known.current) {
    return;  // Overtaken by another thread's callback
  }
  endpoints_waiting_ += known.current == known.expected ? 1 : 0;
  endpoints_waiting_ -= current == known.expected ? 1 : 0;
  if (known.later > 0) {
    endpoints_to_rematch_ += known.current == known.expected + known.later ? 1 : 0;
    endpoints_to_rematch_ -= current == known.expected + known.later ? 1 : 0;
  }
  counters_.matches += std::uint64_t{current} - known.current;
  counters_.matches_lost += std::uint64_t{total - current} - (known.total - known.current);
  known.current = current;
  known.total = total;
  check_milestones();
}

void Tracker::check_milestones() {
  const std::uint64_t authenticated = counters_.peers_authenticated;
  if (has_matches_to_reach_ && endpoints_waiting_ == 0 && authenticated >= to_authenticate_ &&
      counters_.complete_ns == 0) {
    complete();
  }
  if (awaits_joiners_ && endpoints_to_rematch_ == 0 && authenticated >= to_authenticate_later_) {
    mark(counters_.rematched_ns);
  }
}

void Tracker::complete() {
  const std::int64_t now = real_now_ns();
  const Traffic& traffic = counters_.traffic;
  counters_.type_lookup_at_complete =
      counters_.type_lookup_bytes_sent.load();  // First: it is part of `other`
  for (std::size_t kind = 0; kind < traffic_classes; ++kind) {
    counters_.at_complete.bytes_sent[kind] = traffic.bytes_sent[kind].load();
  }
  counters_.at_complete.bytes_received = traffic.bytes_received.load();
  counters_.at_complete.packets_sent = traffic.packets_sent.load();
  counters_.at_complete.packets_received = traffic.packets_received.load();
  counters_.cpu_at_complete_ns = cpu_time_ns();
  tap_.begin_checkpoints();
  counters_.complete_ns = now;
}

void Tracker::peer_found() {
  if (++counters_.peers_found == peers_expected_) {
    mark(counters_.peers_found_ns);
  }
}

void Tracker::peer_lost() {
  --counters_.peers_found;
  ++counters_.peers_lost;
}

void Tracker::peer_authenticated() {
  const std::lock_guard lock(mutex_);
  if (++counters_.peers_authenticated == peers_expected_) {
    mark(counters_.authenticated_ns);
  }
  check_milestones();
}

}  // namespace discobench

#include "testapp/core/tracker.hpp"

#include <algorithm>
#include "proto/participant.hpp"
#include "testapp/clock/slowdown.hpp"

namespace discobench {
namespace {

void mark(Counter& instant) {
  std::uint64_t never = 0;
  instant.compare_exchange_strong(never, real_now_ns());
}

}  // namespace

Tracker::Tracker(const v1::Participant& participant, bool secure, Counters& counters, Meter& meter)
    : counters_(counters),
      meter_(meter),
      secure_(secure),
      peers_expected_(participant.peers_expected()),
      peers_to_authenticate_(peers_to_authenticate(participant)) {
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    endpoints_.push_back({.expected = endpoint.matches_expected()});
  }
  endpoints_waiting_ = std::ranges::count_if(endpoints_, &Endpoint::waits);
  awaits_goal_ = endpoints_waiting_ > 0;
}

void Tracker::starting() {
  counters_.cpu_at_start_ns = cpu_time_ns();
  mark(counters_.started_ns);
  if (!awaits_goal_) {
    meter_.begin_checkpoints();
  }
}

void Tracker::enabled() {
  mark(counters_.enabled_ns);
}

void Tracker::aim(const v1::Goal& goal) {
  const std::lock_guard lock(mutex_);
  for (const auto& [endpoint, matches] : goal.matches()) {
    endpoints_.at(endpoint).expected = matches;
  }
  gone_.insert(goal.gone().begin(), goal.gone().end());
  for (Endpoint& endpoint : endpoints_) {
    endpoint.stale.clear();
    std::ranges::copy_if(endpoint.peers, std::back_inserter(endpoint.stale), [&](std::uint64_t peer) {
      return !gone_.empty() && gone_.contains(endpoint.name_of(peer));
    });
  }
  endpoints_waiting_ = std::ranges::count_if(endpoints_, &Endpoint::waits);
  goal_ = goal.number();
  peers_to_authenticate_ = goal.peers();
  awaits_goal_ = true;
  check_goal();
}

void Tracker::matched(int endpoint, const Status& status) {
  const std::lock_guard lock(mutex_);
  Endpoint& known = endpoints_.at(endpoint);
  endpoints_waiting_ -= known.waits() ? 1 : 0;
  if (status.change > 0) {
    known.peers.push_back(status.peer);
    if (!gone_.empty() && gone_.contains(known.name_of(status.peer))) {
      known.stale.push_back(status.peer);
    }
  } else if (status.change < 0) {
    for (std::vector<std::uint64_t>* peers : {&known.peers, &known.stale}) {
      if (const auto found = std::ranges::find(*peers, status.peer); found != peers->end()) {
        peers->erase(found);
      }
    }
  }
  // The matches that it has ever had only grow, and so do those that it has lost. Otherwise another thread's
  // callback has overtaken this one.
  const std::uint32_t lost = status.total - status.current;
  if (status.total >= known.status.total && lost >= known.status.total - known.status.current) {
    counters_.matches += std::uint64_t{status.current} - known.status.current;
    counters_.matches_lost += lost - (known.status.total - known.status.current);
    known.status = status;
  }
  endpoints_waiting_ += known.waits() ? 1 : 0;
  last_change_ns_ = real_now_ns();
  check_goal();
}

v1::Matches Tracker::matches() {
  const std::lock_guard lock(mutex_);
  v1::Matches all;
  for (std::uint32_t place = 0; place < endpoints_.size(); ++place) {
    for (const std::uint64_t peer : endpoints_[place].peers) {
      all.add_endpoints(place);
      all.add_peers(endpoints_[place].name_of(peer));
    }
  }
  return all;
}

void Tracker::check_goal() {
  if (!awaits_goal_ || endpoints_waiting_ > 0 ||
      (secure_ && counters_.peers_authenticated < peers_to_authenticate_)) {
    return;
  }
  awaits_goal_ = false;
  if (goal_ == 0) {
    complete();
  } else {
    counters_.rematched_ns = std::max<std::int64_t>(1, last_change_ns_);
    counters_.goal_reached = goal_;
  }
}

void Tracker::complete() {
  const std::int64_t now = real_now_ns();
  const Traffic& traffic = meter_.counters().traffic;
  // First: it is part of `other`.
  counters_.type_lookup_at_complete = meter_.counters().type_lookup_bytes_sent.load();
  for (std::size_t kind = 0; kind < traffic_classes; ++kind) {
    counters_.at_complete.bytes_sent[kind] = traffic.bytes_sent[kind].load();
  }
  counters_.at_complete.bytes_received = traffic.bytes_received.load();
  counters_.at_complete.packets_sent = traffic.packets_sent.load();
  counters_.at_complete.packets_received = traffic.packets_received.load();
  counters_.cpu_at_complete_ns = cpu_time_ns();
  meter_.begin_checkpoints();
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
  last_change_ns_ = real_now_ns();
  check_goal();
}

}  // namespace discobench

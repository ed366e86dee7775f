#include "testapp/core/tracker.hpp"

#include <algorithm>
#include "proto/participant.hpp"
#include "tap/clock/slowdown.hpp"

namespace discobench {
namespace {

void mark(Counter& instant) {
  std::uint64_t never = 0;
  instant.compare_exchange_strong(never, run_now_ns());
}

}  // namespace

Tracker::Tracker(const v1::Participant& participant, bool secure, Counters& counters, Meter& meter)
    : counters_(counters),
      meter_(meter),
      secure_(secure),
      peers_expected_(participant.peers_expected()),
      peers_to_authenticate_(peers_to_authenticate(participant)),
      nodes_expected_(participant.nodes_expected()),
      is_building_(is_ros_process(participant)),
      times_peers_(participant.times_peers()) {
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    endpoints_.push_back({.expected = endpoint.matches_expected()});
  }
  endpoints_waiting_ = std::ranges::count_if(endpoints_, &Endpoint::waits);
  awaits_goal_ = endpoints_waiting_ > 0;
}

void Tracker::starting() {
  counters_.cpu_at_start_ns = cpu_time_ns();
  mark(counters_.started_ns);
  const std::lock_guard lock(mutex_);
  if (!awaits_goal_) {
    meter_.begin_checkpoints();
  }
}

void Tracker::enabled() {
  mark(counters_.enabled_ns);
}

void Tracker::built() {
  const std::lock_guard lock(mutex_);
  is_building_ = false;
  last_change_ns_ = run_now_ns();
  if (times_peers_) {
    matched_ns_[name()] = last_change_ns_;
  }
  check_goal();
}

void Tracker::nodes_listed(std::uint64_t name, std::uint32_t nodes) {
  const std::lock_guard lock(mutex_);
  if (std::uint32_t& known = nodes_[name]; nodes > known && !gone_.contains(name)) {
    counters_.nodes += nodes - std::exchange(known, nodes);
    last_change_ns_ = run_now_ns();
    if (times_peers_) {
      listed_ns_[name] = last_change_ns_;
    }
    check_goal();
  }
}

void Tracker::aim(const v1::Goal& goal) {
  if (goal.departing_peers() && follow_servers_ && counters_.enabled_ns != 0) {
    std::exchange(follow_servers_, {})();
  }
  const std::lock_guard lock(mutex_);
  name_times();
  for (const auto& [endpoint, matches] : goal.matches()) {
    endpoints_.at(endpoint).expected = matches;
  }
  gone_.insert(goal.gone().begin(), goal.gone().end());
  for (const std::uint64_t name : goal.gone()) {
    counters_.nodes -= std::exchange(nodes_[name], 0);
  }
  nodes_expected_ = goal.has_nodes() ? goal.nodes() : nodes_expected_;
  departing_ = {goal.departing().begin(), goal.departing().end()};
  departing_peers_.clear();
  std::ranges::copy_if(
      known_, std::inserter(departing_peers_, departing_peers_.end()),
      [&](std::uint64_t name) { return goal.departing_peers() && departing_.contains(name); });
  counters_.departing_left = departing_peers_.size();
  counters_.dropped_ns = 0;
  counters_.matches_lost_earlier = counters_.matches_lost.load();
  counters_.matches_stale_earlier = 0;
  identifies_ = true;
  for (Endpoint& endpoint : endpoints_) {
    identify(endpoint);
  }
  endpoints_waiting_ = std::ranges::count_if(endpoints_, &Endpoint::waits);
  goal_ = goal.number();
  awaits_departing_ = goal.awaits_departing();
  peers_to_authenticate_ = goal.peers();
  awaits_goal_ = true;
  check_goal();
}

bool Tracker::went_earlier(const Identity& peer) const {
  return peer.stale && !departing_.contains(peer.name);
}

void Tracker::identify(Endpoint& endpoint) {
  while (identifies_ && endpoint.identities.size() < endpoint.peers.size()) {
    endpoint.identities.push_back({endpoint.name_of(endpoint.peers[endpoint.identities.size()])});
  }
  for (std::size_t place = 0; Identity & peer : endpoint.identities) {
    // Cyclone DDS names no peer to an endpoint that it is still making.
    peer.name = peer.name != 0 ? peer.name : endpoint.name_of(endpoint.peers[place]);
    ++place;
    if (!peer.stale && gone_.contains(peer.name)) {
      peer.stale = true;
      ++endpoint.stale;
      ++counters_.matches_stale;
    }
    peer.departing = departing_.contains(peer.name);
    counters_.departing_left += peer.departing ? 1 : 0;
    counters_.matches_stale_earlier += went_earlier(peer) ? 1 : 0;
  }
}

void Tracker::add_match(Endpoint& endpoint, std::uint64_t peer) {
  endpoint.peers.push_back(peer);
  if (times_peers_) {
    endpoint.timed.emplace_back(peer, run_now_ns());
  }
  if (identifies_) {
    const std::uint64_t name = endpoint.name_of(peer);
    // A server can tell of a peer that is gone already.
    const Identity& added = endpoint.identities.emplace_back(Identity{name, gone_.contains(name)});
    endpoint.stale += added.stale ? 1 : 0;
    counters_.matches_stale += added.stale ? 1 : 0;
    counters_.matches_stale_earlier += went_earlier(added) ? 1 : 0;
  }
}

void Tracker::remove_match(Endpoint& endpoint, std::uint64_t peer) {
  const auto place = std::ranges::find(endpoint.peers, peer) - endpoint.peers.begin();
  if (place == std::ssize(endpoint.peers)) {
    counters_.matches_unidentified += identifies_ ? 1 : 0;
    return;
  }
  endpoint.peers.erase(endpoint.peers.begin() + place);
  if (!identifies_) {
    return;
  }
  const Identity lost = endpoint.identities[place];
  endpoint.identities.erase(endpoint.identities.begin() + place);
  endpoint.stale -= lost.stale ? 1 : 0;
  counters_.matches_stale -= lost.stale ? 1 : 0;
  counters_.matches_lost_otherwise += lost.stale || departing_.contains(lost.name) ? 0 : 1;
  if (went_earlier(lost)) {
    --counters_.matches_stale_earlier;
    ++counters_.matches_lost_earlier;
  }
  if (lost.departing) {
    count_down();
  }
}

void Tracker::count_down() {
  counters_.dropped_ns = last_change_ns_ = run_now_ns();
  --counters_.departing_left;
}

void Tracker::matched(int endpoint, const Status& status) {
  const std::lock_guard lock(mutex_);
  Endpoint& known = endpoints_.at(endpoint);
  endpoints_waiting_ -= known.waits() ? 1 : 0;
  if (status.change > 0) {
    add_match(known, status.peer);
  } else if (status.change < 0) {
    remove_match(known, status.peer);
  }
  counters_.matches_unidentified += identifies_ && std::abs(status.change) > 1 ? 1 : 0;
  // The matches that it has ever had only grow, and so do those that it has lost. Otherwise another thread's
  // callback has overtaken this one.
  const std::uint32_t lost = status.total - status.current;
  if (status.total >= known.status.total && lost >= known.status.total - known.status.current) {
    counters_.matches += std::uint64_t{status.current} - known.status.current;
    counters_.matches_lost += lost - (known.status.total - known.status.current);
    known.status = status;
  }
  endpoints_waiting_ += known.waits() ? 1 : 0;
  last_change_ns_ = run_now_ns();
  check_goal();
}

v1::Matches Tracker::matches() {
  const std::lock_guard lock(mutex_);
  v1::Matches all;
  for (std::uint32_t place = 0; place < endpoints_.size(); ++place) {
    const Endpoint& endpoint = endpoints_[place];
    for (std::size_t match = 0; match < endpoint.peers.size(); ++match) {
      all.add_endpoints(place);
      all.add_peers(identifies_ ? endpoint.identities[match].name : endpoint.name_of(endpoint.peers[match]));
    }
  }
  all.mutable_known()->Assign(known_.begin(), known_.end());
  return all;
}

std::vector<std::uint32_t> Tracker::living_matches() {
  const std::lock_guard lock(mutex_);
  std::vector<std::uint32_t> counts;
  for (const Endpoint& endpoint : endpoints_) {
    counts.push_back(endpoint.status.current - std::min(endpoint.status.current, endpoint.stale));
  }
  return counts;
}

void Tracker::name_times() {
  for (Endpoint& endpoint : endpoints_) {
    for (const auto& [peer, at_ns] : std::exchange(endpoint.timed, {})) {
      std::int64_t& last_ns = matched_ns_[endpoint.name_of(peer)];
      last_ns = std::max(last_ns, at_ns);
    }
  }
}

void Tracker::add_times(v1::Account& account) {
  const std::lock_guard lock(mutex_);
  name_times();
  account.mutable_matched_ns()->insert(matched_ns_.begin(), matched_ns_.end());
  account.mutable_listed_ns()->insert(listed_ns_.begin(), listed_ns_.end());
}

void Tracker::check_goal() {
  const bool matched = !is_building_ && endpoints_waiting_ == 0 &&
                       (!secure_ || counters_.peers_authenticated >= peers_to_authenticate_);
  const bool holds =
      matched && counters_.nodes >= nodes_expected_ && (!awaits_departing_ || counters_.departing_left == 0);
  const std::int64_t now_ns = matched ? run_now_ns() : 0;
  // A newcomer's first goal is a later one.
  const bool is_first =
      goal_ == 0 || (counters_.complete_ns == 0 && counters_.matches > counters_.matches_stale);
  if (matched && awaits_goal_ && is_first && counters_.matched_ns == 0) {
    counters_.matched_ns = now_ns;
  }
  if (goal_ > 0 && !holds) {
    awaits_goal_ = true;
    counters_.goal_reached = 0;
  }
  if (!holds || !std::exchange(awaits_goal_, false)) {
    return;
  }
  if (is_first) {
    complete(now_ns);
  }
  if (goal_ > 0) {
    counters_.rematched_ns = std::max<std::int64_t>(1, last_change_ns_);
    counters_.goal_reached = goal_;
  }
}

void Tracker::complete(std::int64_t now_ns) {
  const Milestone totals = Milestone::now(meter_.counters(), now_ns);
  meter_.begin_checkpoints();
  totals.complete(counters_);
  times_peers_ = false;
}

void Tracker::peer_found(std::uint64_t name) {
  meter_.note_found(name);
  if (++counters_.peers_found == peers_expected_) {
    mark(counters_.peers_found_ns);
  }
  const std::lock_guard lock(mutex_);
  known_.push_back(name);
}

void Tracker::peer_lost(std::uint64_t name) {
  --counters_.peers_found;
  ++counters_.peers_lost;
  const std::lock_guard lock(mutex_);
  std::erase(known_, name);
  if (departing_peers_.erase(name) > 0) {
    count_down();
    check_goal();
  }
}

void Tracker::peer_authenticated() {
  const std::lock_guard lock(mutex_);
  if (++counters_.peers_authenticated == peers_expected_) {
    mark(counters_.authenticated_ns);
  }
  last_change_ns_ = run_now_ns();
  check_goal();
}

}  // namespace discobench

#include "manager/plan/matches.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "common/rtps/matching.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// All that decides whether an endpoint matches another of its topic.
unsigned kind_of(const v1::Endpoint& endpoint) {
  return rtps::plain_kind(endpoint.writer(), endpoint.reliable(), endpoint.durable(),
                          endpoint.manual_liveliness());
}

rtps::Match match_with(const v1::Endpoint& endpoint, unsigned kind) {
  return rtps::match(rtps::plain_policies(kind_of(endpoint)), rtps::plain_policies(kind));
}

}  // namespace

bool can_match(const v1::Endpoint& one, const v1::Endpoint& other) {
  return static_cast<bool>(match_with(one, kind_of(other)));
}

std::size_t MatchCounter::cell_of(const v1::Participant& participant) {
  const v1::Reach& reach = heeds_reach_ ? participant.reach() : v1::Reach::default_instance();
  const auto [place, added] = places_.try_emplace(reach.SerializeAsString(), cells_.size());
  if (added) {
    cells_.push_back({reach});
  }
  return place->second;
}

void MatchCounter::add(const v1::Participant& participant, int copies) {
  const std::size_t cell = cell_of(participant);
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    topics_[endpoint.topic()][cell][kind_of(endpoint)] += copies;
  }
  cells_[cell].participants += copies;
  cells_[cell].nodes += copies * participant.nodes_size();
  views_.clear();
}

const MatchCounter::View& MatchCounter::view_of(const v1::Participant& participant) {
  const std::size_t own = cell_of(participant);
  View& view = views_[own];
  if (std::exchange(view.counter_, this) == nullptr) {
    for (const Cell& cell : cells_) {
      const bool is_met = view.meets_.emplace_back(meets(cells_[own].reach, cell.reach));
      view.participants += is_met ? cell.participants : 0;
      view.nodes += is_met ? cell.nodes : 0;
    }
  }
  return view;
}

const MatchCounter::Kinds& MatchCounter::View::kinds_of(std::uint32_t topic) const {
  const auto [sum, added] = sums_.try_emplace(topic);
  if (const auto found = counter_->topics_.find(topic); added && found != counter_->topics_.end()) {
    for (const auto& [cell, kinds] : found->second) {
      if (meets_[cell]) {
        std::ranges::transform(sum->second, kinds, sum->second.begin(), std::plus());
      }
    }
  }
  return sum->second;
}

std::uint32_t MatchCounter::View::matches_of(const v1::Endpoint& endpoint) const {
  std::uint32_t matches = 0;
  for (unsigned kind = 0; const std::uint32_t count : kinds_of(endpoint.topic())) {
    matches += count > 0 && match_with(endpoint, kind) ? count : 0;
    ++kind;
  }
  return matches;
}

bool MatchCounter::View::falls_short(const v1::Endpoint& endpoint) const {
  const Kinds& kinds = kinds_of(endpoint.topic());
  for (unsigned kind = 0; endpoint.writer() && kind < kinds.size(); ++kind) {
    if (kinds[kind] > 0 && match_with(endpoint, kind).incompatible != nullptr) {
      return true;
    }
  }
  return false;
}

bool count_matches(std::span<PlannedParticipant* const> members) {
  MatchCounter counter;
  for (auto first = members.begin(); first != members.end();) {
    const std::span together(
        first, std::ranges::upper_bound(members, (*first)->phase, {}, &PlannedParticipant::phase));
    std::ranges::for_each(together, [&](const PlannedParticipant* one) { counter.add(one->participant); });
    for (PlannedParticipant* one : together) {
      const MatchCounter::View& view = counter.view_of(one->participant);
      one->participant.set_nodes_expected(is_ros_process(one->participant) ? view.nodes : 0);
      one->participant.set_peers_expected(view.participants - 1);
      one->most_matches.clear();
      for (v1::Endpoint& endpoint : *one->participant.mutable_endpoints()) {
        endpoint.set_matches_expected(one->most_matches.emplace_back(view.matches_of(endpoint)));
      }
    }
    first += std::ssize(together);
  }
  return std::ranges::any_of(members, [&](const PlannedParticipant* one) {
    return std::ranges::any_of(
        one->participant.endpoints(),
        std::bind_front(&MatchCounter::View::falls_short, &counter.view_of(one->participant)));
  });
}

void catalogue_endpoints(std::span<PlannedParticipant* const> members, v1::Domain& domain) {
  std::map<std::tuple<std::uint32_t, unsigned, int>, std::uint32_t> ids;
  for (PlannedParticipant* member : members) {
    std::map<std::pair<std::uint32_t, unsigned>, int> copies;
    for (v1::Endpoint& endpoint : *member->participant.mutable_endpoints()) {
      const int copy = copies[{endpoint.topic(), kind_of(endpoint)}]++;
      const auto [entry, added] =
          ids.emplace(std::tuple(endpoint.topic(), kind_of(endpoint), copy), ids.size() + 1);
      endpoint.set_static_id(entry->second);
      if (added) {
        *domain.add_catalogue() = endpoint;
      }
    }
  }
}

void catalogue_probe(v1::Domain& domain) {
  for (std::uint32_t topic = 0; topic < probe_topics.size(); ++topic) {
    for (const bool writer : {true, false}) {
      v1::Endpoint& entry = *domain.add_catalogue() = probe_endpoint(topic, writer);
      entry.set_static_id(domain.catalogue_size());
    }
  }
}

}  // namespace discobench

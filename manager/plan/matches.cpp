#include "manager/plan/matches.hpp"

#include <tuple>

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

void MatchCounter::add(const v1::Participant& participant, int copies) {
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    topics_[endpoint.topic()][kind_of(endpoint)] += copies;
  }
  nodes_ += copies * participant.nodes_size();
}

std::uint32_t MatchCounter::nodes_of(const v1::Participant& participant) const {
  return is_ros_process(participant) ? nodes_ : 0;
}

std::uint32_t MatchCounter::matches_of(const v1::Endpoint& endpoint) const {
  const auto topic = topics_.find(endpoint.topic());
  std::uint32_t matches = 0;
  for (unsigned kind = 0; topic != topics_.end() && kind < topic->second.size(); ++kind) {
    matches += topic->second[kind] > 0 && match_with(endpoint, kind) ? topic->second[kind] : 0;
  }
  return matches;
}

bool MatchCounter::falls_short(const v1::Endpoint& endpoint) const {
  const auto topic = topics_.find(endpoint.topic());
  for (unsigned kind = 0; endpoint.writer() && topic != topics_.end() && kind < topic->second.size();
       ++kind) {
    if (topic->second[kind] > 0 && match_with(endpoint, kind).incompatible != nullptr) {
      return true;
    }
  }
  return false;
}

void catalogue_endpoints(std::span<PlannedParticipant> members, v1::Domain& domain) {
  std::map<std::tuple<std::uint32_t, unsigned, int>, std::uint32_t> ids;
  for (PlannedParticipant& member : members) {
    std::map<std::pair<std::uint32_t, unsigned>, int> copies;
    for (v1::Endpoint& endpoint : *member.participant.mutable_endpoints()) {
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

// Which of a domain's endpoints must match.
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "common/error.hpp"
#include "common/rtps/matching.hpp"
#include "manager/plan/workload.hpp"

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

/// Whether some endpoint has more matches than its own participant's endpoints give it.
bool matches_another(const v1::Participant& member) {
  MatchCounter own;
  own.add(member);
  return std::ranges::any_of(member.endpoints(), [&](const v1::Endpoint& endpoint) {
    return endpoint.matches_expected() > own.matches_of(endpoint);
  });
}

void check_that_some_match(const Population& population) {
  const auto any_first = [&](auto condition) {
    return std::ranges::any_of(population.members, [&](const PlannedParticipant& one) {
      return !one.participant.late() && condition(one.participant);
    });
  };
  if (!any_first([](const v1::Participant& member) {
        return std::ranges::any_of(member.endpoints(), &v1::Endpoint::matches_expected);
      })) {
    throw BadKey("topology", "nothing would match", "give some topic a publisher and a subscriber");
  }
  if (!any_first(matches_another)) {
    throw BadKey(
        "topology", "no match crosses participants, since each matches only itself",
        "give a topic its publisher and its subscriber in different nodes, compose fewer nodes, or use "
        "two robots or more with `robot_topics: shared` or ROS 2's endpoints");
  }
}

}  // namespace

bool can_match(const v1::Endpoint& one, const v1::Endpoint& other) {
  return static_cast<bool>(match_with(one, kind_of(other)));
}

void MatchCounter::add(const v1::Participant& participant, int copies) {
  for (const v1::Endpoint& endpoint : participant.endpoints()) {
    topics_[endpoint.topic()][kind_of(endpoint)] += copies;
  }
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

void count_matches(Population& population) {
  MatchCounter first;
  MatchCounter late;
  MatchCounter of_steps;
  for (const PlannedParticipant& planned : population.members) {
    (planned.first_step > 0 ? of_steps : planned.participant.late() ? late : first).add(planned.participant);
  }
  for (PlannedParticipant& planned : population.members) {
    v1::Participant& member = planned.participant;
    for (v1::Endpoint& endpoint : *member.mutable_endpoints()) {
      if (planned.first_step == 0) {
        const std::uint32_t with_late = late.matches_of(endpoint);
        endpoint.set_matches_expected(first.matches_of(endpoint) + (member.late() ? with_late : 0));
        endpoint.set_matches_later(member.late() ? 0 : with_late);
      }
      population.has_incompatible_pairs = population.has_incompatible_pairs || first.falls_short(endpoint) ||
                                          late.falls_short(endpoint) || of_steps.falls_short(endpoint);
    }
  }
  check_that_some_match(population);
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

}  // namespace discobench

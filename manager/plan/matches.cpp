// Which of a domain's endpoints must match.
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "common/error.hpp"
#include "manager/plan/workload.hpp"

namespace discobench {
namespace {

/// All that decides whether an endpoint matches another of its topic: a bit for each policy, and one for
/// writers.
constexpr unsigned writer_bit = 8;
using Kinds = std::array<std::uint32_t, std::size_t{2} * writer_bit>;

unsigned kind_of(const v1::Endpoint& endpoint) {
  return (endpoint.writer() ? writer_bit : 0U) | (endpoint.manual_liveliness() ? 4U : 0U) |
         (endpoint.reliable() ? 2U : 0U) | (endpoint.durable() ? 1U : 0U);
}

bool kinds_match(unsigned one, unsigned other) {
  const auto [reader, writer] = std::minmax(one, other);
  return reader < writer_bit && writer >= writer_bit && (reader & ~writer) == 0;
}

/// Whether some endpoint has more matches than its own participant's endpoints give it.
bool matches_another(const v1::Participant& member) {
  std::map<std::uint32_t, Kinds> own;
  for (const v1::Endpoint& endpoint : member.endpoints()) {
    ++own[endpoint.topic()][kind_of(endpoint)];
  }
  return std::ranges::any_of(member.endpoints(), [&](const v1::Endpoint& endpoint) {
    std::uint32_t with_itself = 0;
    for (unsigned kind = 0; kind < 2 * writer_bit; ++kind) {
      with_itself += kinds_match(kind_of(endpoint), kind) ? own[endpoint.topic()][kind] : 0;
    }
    return endpoint.matches_expected() > with_itself;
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
    throw BadKey("topology", "no match crosses participants, since each matches only itself",
                 "give a topic its publisher and its subscriber in different nodes, compose fewer nodes, or use "
                 "`robot_topics: shared` or `ros_endpoints: true` with two robots or more");
  }
}

}  // namespace

bool can_match(const v1::Endpoint& one, const v1::Endpoint& other) {
  return kinds_match(kind_of(one), kind_of(other));
}

void count_matches(Population& population) {
  std::map<std::uint32_t, std::array<Kinds, 2>> topics;  // The first participants', and the joiners'
  for (const PlannedParticipant& planned : population.members) {
    const v1::Participant& member = planned.participant;
    for (const v1::Endpoint& endpoint : member.endpoints()) {
      ++topics[endpoint.topic()][member.late() ? 1 : 0][kind_of(endpoint)];
    }
  }
  for (PlannedParticipant& planned : population.members) {
    v1::Participant& member = planned.participant;
    for (v1::Endpoint& endpoint : *member.mutable_endpoints()) {
      const auto& [first, late] = topics[endpoint.topic()];
      for (unsigned kind = 0; kind < first.size(); ++kind) {
        if (kinds_match(kind_of(endpoint), kind)) {
          endpoint.set_matches_expected(endpoint.matches_expected() + first[kind] +
                                        (member.late() ? late[kind] : 0));
          endpoint.set_matches_later(endpoint.matches_later() + (member.late() ? 0 : late[kind]));
        } else if (endpoint.writer() && kind < writer_bit && first[kind] + late[kind] > 0) {
          population.has_incompatible_pairs = true;
        }
      }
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

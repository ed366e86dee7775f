// Which of a domain's endpoints must match.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>

#include "manager/plan/planned_participant.hpp"

namespace discobench {

/// Whether two endpoints of one topic are a writer and a reader whose own policies agree.
bool can_match(const v1::Endpoint& one, const v1::Endpoint& other);

/// Counts a changing population's endpoints, by all that decides whether they match.
class MatchCounter {
 public:
  void add(const v1::Participant& participant, int copies = 1);
  [[nodiscard]] std::uint32_t matches_of(const v1::Endpoint& endpoint) const;
  /// Those in its graph: the nodes of all ROS 2 processes, if it is one.
  [[nodiscard]] std::uint32_t nodes_of(const v1::Participant& participant) const;
  /// Whether it is a writer, and a reader of its topic asks for more than it offers.
  [[nodiscard]] bool falls_short(const v1::Endpoint& endpoint) const;

 private:
  std::map<std::uint32_t, std::array<std::uint32_t, 16>> topics_;
  std::uint32_t nodes_ = 0;
};

/// Static discovery describes each kind of endpoint once: a topic's writer, its second writer within
/// one participant, and so on. This numbers the kinds, and lists them in the domain.
void catalogue_endpoints(std::span<PlannedParticipant> members, v1::Domain& domain);

/// Adds the probe's endpoints, after all the others.
void catalogue_probe(v1::Domain& domain);

}  // namespace discobench

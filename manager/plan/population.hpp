// A domain's participants, with their endpoints. Each domain has an even share of the campaign's own, of each
// group's and of those that join. All of it is pure.
#pragma once

#include <cstdint>
#include <vector>

#include "manager/plan/planned_participant.hpp"
#include "manager/plan/topology.hpp"

namespace discobench {

/// For each group; null for one that has none. It may be empty if none has.
using Topologies = std::vector<const Topology*>;

/// Group by group, and then those that join, in the order of their phases.
struct Population {
  std::vector<PlannedParticipant> members;
  bool has_incompatible_pairs = false;
};

/// For the domain at this place among the point's. Each endpoint has the matches of its first phase, as if
/// all met and nobody had gone by then. Throws bad input if none would cross participants.
Population populate(const v1::Settings& settings, const Topologies& topologies, std::uint32_t number);

}  // namespace discobench

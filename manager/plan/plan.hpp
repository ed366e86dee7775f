// From a point's settings to its participants, processes, network and phases. All of it is pure.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>
#include "common/modelled_time.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/steps.hpp"
#include "common/units.hpp"
#include "manager/plan/population.hpp"
#include "manager/plan/ports.hpp"
#include "manager/plan/script.hpp"
#include "manager/plan/site.hpp"
#include "manager/plan/workload.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// Empty if it has none for that transport.
const std::string& address_of(const v1::Host& host, v1::Transport transport);

struct Plan {
  std::uint32_t hosts = 0;  // It uses the lab's first ones
  Site site;
  std::optional<v1::Wiring> wiring;  // Unless the lab's hosts stay as they are
  std::vector<v1::Domain> domains;
  std::vector<PlannedParticipant> participants;  // By index; servers and then successors come last
  std::vector<std::vector<std::uint32_t>>
      processes;  // The participants of each, which share a host and a group
  std::vector<v1::Phase> phases;
  std::vector<PlannedStep> steps;       // Those of the scenario
  v1::Network network;                  // But for its seed, which is a run's own
  std::uint32_t intervals = 0;          // The most that a host's timeline has
  std::uint32_t servers_program = 0;    // It follows those of the groups
  std::uint64_t matches = 0;            // Each pair counts at its writer and at its reader
  bool has_incompatible_pairs = false;  // That are not meant to match
  /// By topic: the matches that the layout cuts, among all but the successors.
  std::map<std::string, std::uint64_t> unreachable;
  std::set<std::string> bridged;  // The topics that bridges carry between the domains

  [[nodiscard]] const PlannedParticipant& first_of(std::uint32_t process) const {
    return participants[processes[process].front()];
  }
  /// Null unless that phase is one of the scenario's.
  [[nodiscard]] const PlannedStep* step_in(std::uint32_t phase) const;
  [[nodiscard]] std::uint64_t matches_unreachable() const;
  /// Without those on the topics that ROS 2 gives every node.
  [[nodiscard]] std::uint64_t own_matches_unreachable() const;
};

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains, const Topologies& topologies = {});

}  // namespace discobench

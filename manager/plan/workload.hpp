// Which endpoints a point's participants have, and which of them must match. All of it is pure.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>
#include "manager/plan/topology.hpp"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr std::uint64_t max_endpoints = 1'000'000;
inline constexpr std::uint64_t max_static_endpoints = 32'767;  // Their ids are 16-bit and signed

/// The size of part `index` when `total` is split into `parts` as evenly as can be, larger first.
std::uint32_t share(std::uint32_t total, std::uint32_t parts, std::uint32_t index);

/// Throws bad input if a domain cannot have that many.
void check_fleet_endpoints(const v1::Settings& settings, std::uint64_t endpoints);

/// These three leave the late joiners and the groups out.
std::uint32_t largest_domain(const v1::Settings& settings);
std::uint32_t topics_in_largest_domain(const v1::Settings& settings);
std::uint64_t endpoints_in_largest_domain(const v1::Settings& settings);

std::uint32_t servers_in_domain(const v1::Settings& settings);

/// With its late joiners and the groups, and without its servers.
std::uint32_t all_in_largest_domain(const v1::Settings& settings);

/// 1 without a topology.
std::uint32_t participants_per_robot(const v1::Settings& settings);
/// In participants, where the keys count robots: the late joiners, and those of the scenario.
std::uint32_t joiners_in_domain(const v1::Settings& settings, std::uint32_t number);
std::uint32_t all_joiners(const v1::Settings& settings);

/// Whether two endpoints of one topic are a writer and a reader whose own policies agree.
bool can_match(const v1::Endpoint& one, const v1::Endpoint& other);

struct PlannedParticipant {
  v1::Participant participant;
  std::uint32_t host = 0;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::uint32_t phase = 0;    // The one that starts it
  std::uint32_t process = 0;  // Its place in Plan::processes
  std::uint32_t group = 0;
  std::uint32_t robot = 0;  // From 1, if a topology gave it
  std::string node;
  // Of the run's steps, from 1.
  std::uint32_t first_step = 0;  // The one that starts it
  std::uint32_t last_step = 0;   // The one that ends it, or cuts it off for good
};

/// Counts a changing population's endpoints, by all that decides whether they match.
class MatchCounter {
 public:
  void add(const v1::Participant& participant, int copies = 1);
  [[nodiscard]] std::uint32_t matches_of(const v1::Endpoint& endpoint) const;
  /// Whether it is a writer, and a reader of its topic asks for more than it offers.
  [[nodiscard]] bool falls_short(const v1::Endpoint& endpoint) const;

 private:
  std::map<std::uint32_t, std::array<std::uint32_t, 16>> topics_;
};

/// For each group; null for one that has none. It may be empty if none has.
using Topologies = std::vector<const Topology*>;

/// One domain's participants, with their endpoints and matches: group by group, and then the late joiners.
struct Population {
  std::vector<PlannedParticipant> members;
  bool has_incompatible_pairs = false;
};

/// For the domain at this place among the point's.
Population populate(const v1::Settings& settings, const Topologies& topologies, std::uint32_t number);

/// The same members for the only domain, but quickly: without their endpoints.
Population outline(const v1::Settings& settings);

/// Gives each endpoint its matches, but for those that a scenario brings. Throws bad input if none would
/// cross participants.
void count_matches(Population& population);

/// Static discovery describes each kind of endpoint once: a topic's writer, its second writer within
/// one participant, and so on. This numbers the kinds, and lists them in the domain.
void catalogue_endpoints(std::span<PlannedParticipant> members, v1::Domain& domain);

}  // namespace discobench

// The key `domain`: the one that is given, or one in which the run meets nobody.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "manager/points/setup.hpp"

namespace discobench {

/// What a lab adds to the choice.
struct DomainChoice {
  bool is_shared = false;                         // Other programs can reach it
  std::map<std::uint32_t, std::string> occupied;  // The domains that those use, with the evidence
  std::map<std::uint32_t, std::uint32_t> kept;    // By point: the domain of a campaign that is resumed
};

/// Gives a point that is not skipped its `domain`, unless that was given, and returns the domains that it
/// touches. Throws BadKey for one that does not fit or is in use, and a failure if none is quiet.
std::set<std::uint32_t> choose_domain(v1::Point& point, const PointSetup& setup,
                                      std::span<const v1::Host> hosts, const DomainChoice& choice);

/// The same for each of a campaign's points, whatever was chosen for them before. Nothing else about a point
/// depends on its domain.
void choose_domains(ResolvedCampaign& campaign, const DomainChoice& choice);

}  // namespace discobench

// The key `domain`: the one that is given, or one in which the run meets nobody.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// What a lab adds to the choice.
struct DomainChoice {
  bool is_shared = false;                         // Other programs can reach it
  std::map<std::uint32_t, std::string> occupied;  // The domains that those use, with the evidence
  std::map<std::uint32_t, std::uint32_t> kept;    // By point: the domain of a campaign that is resumed
};

/// Gives the point its `domain` if it has none, and returns the domains that it touches. `allowed` are those
/// of its governance. Throws BadKey for one that does not fit or is in use, and a failure if none is quiet.
std::set<std::uint32_t> choose_domain(v1::Point& point, std::span<const v1::Host> hosts,
                                      const std::vector<std::uint32_t>& allowed, std::uint32_t ports_probed,
                                      const DomainChoice& choice);

}  // namespace discobench

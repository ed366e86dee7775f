// Participants that a plan means to meet, and that its network or their own settings keep apart.
#pragma once

#include <optional>
#include <span>

#include "manager/plan/plan.hpp"
#include "manager/plan/remedy.hpp"

namespace discobench {

struct BrokenPath {
  v1::Cause cause;
  std::string evidence;
  Remedy remedy;
  bool stalls = true;  // Otherwise a server has them match all the same, and only their data is lost
};

std::optional<BrokenPath> find_broken_path(const Plan& plan, const v1::Settings& settings,
                                           std::span<const v1::Host> hosts);

/// Whether, at the end of that phase, this host or its robot has a match or a server with another.
bool needs_the_site(const Plan& plan, std::uint32_t host, std::uint32_t phase);

}  // namespace discobench

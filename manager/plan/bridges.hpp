// `discovery: domain-per-robot`: each robot has a process with a participant in its own domain and one in the
// fleet's, as ROS 2's domain_bridge is.
#pragma once

#include <set>
#include <string>

#include "manager/plan/population.hpp"

namespace discobench {

/// Puts a bridge after each robot that has a domain of its own, and gives the topics that those carry. The
/// bridges' endpoints lack their matches.
std::set<std::string> add_bridges(Population& population, const v1::Settings& settings,
                                  const Topologies& topologies);

}  // namespace discobench

// Holds a plan against the ceilings of the library and of the QoS that a group has in force.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "manager/plan/plan.hpp"

namespace discobench {

/// `plan` is called only if a ceiling is on something that the settings alone do not tell.
std::vector<v1::Obstacle> find_obstacles(const v1::Settings& settings, std::uint32_t group,
                                         const v1::Resolution& resolution, const std::function<Plan()>& plan);

/// Whether a domain, with its late joiners, has more participants than this version of the library manages.
bool is_past_known_limit(const v1::Settings& settings, const v1::Resolution& resolution);

/// "X allows 4 participants on a host, and the plan has up to 6"; empty if the plan stays within that.
std::string past_host_ceiling(const v1::Settings& settings, std::uint32_t group,
                              const v1::Resolution& resolution);

}  // namespace discobench

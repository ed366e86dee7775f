// How many participants, topics and endpoints a point has, in all and in each domain. All of it is pure.
#pragma once

#include <cstdint>
#include "proto/results.pb.h"

namespace discobench {

inline constexpr std::uint64_t max_endpoints = 1'000'000;
inline constexpr std::uint64_t max_static_endpoints =
    32'763;  // Ids are 16-bit and signed, and the probe has four

/// The size of part `index` when `total` is split into `parts` as evenly as can be, larger first.
std::uint32_t share(std::uint32_t total, std::uint32_t parts, std::uint32_t index);

/// Throws bad input if a domain cannot have that many.
void check_fleet_endpoints(const v1::Settings& settings, std::uint64_t endpoints);

/// Of the domain at this place among the point's, or of a group's part of it. Robots are kept whole.
std::uint32_t first_in_domain(const v1::Settings& settings, std::uint32_t number);

/// In a domain that starts with so many participants.
std::uint32_t topics_for(const v1::Settings& settings, std::uint32_t participants);
struct TopicShape {
  std::uint32_t writers;
  std::uint32_t readers;
};
TopicShape shape_of(const v1::Settings& settings, std::uint32_t participants, std::uint32_t topic);

/// These three leave the late joiners and the groups out.
std::uint32_t largest_domain(const v1::Settings& settings);
std::uint32_t topics_in_largest_domain(const v1::Settings& settings);
std::uint64_t endpoints_in_largest_domain(const v1::Settings& settings);

std::uint32_t servers_in_domain(const v1::Settings& settings);

/// With its late joiners and the groups, and without its servers.
std::uint32_t all_in_largest_domain(const v1::Settings& settings);

/// With those that join, and those of the groups.
std::uint32_t all_robots(const v1::Settings& settings);
/// 1 without a topology.
std::uint32_t participants_per_robot(const v1::Settings& settings);
/// In participants, where the keys count robots: the late joiners, and those of the scenario.
std::uint32_t joiners_in_domain(const v1::Settings& settings, std::uint32_t number);
std::uint32_t all_joiners(const v1::Settings& settings);

}  // namespace discobench

// A campaign whose points have their values in force, with all that their runs need.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "manager/plan/plan.hpp"
#include "manager/points/values/fleet.hpp"
#include "manager/security/level.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// What a point's runs need, beyond its record.
struct PointSetup {
  std::vector<GroupSetup> groups;  // The main one first
  std::shared_ptr<const Resolved>
      servers;  // Of routers, and where the main group is an app, which cannot be one
  std::shared_ptr<const SecurityLevel> security;
  v1::Resolution::Footprint footprint;
  std::uint64_t fleet_endpoints = 0;    // Those of the robots in the largest domain
  Origin size_origin;                   // To blame if it does not fit
  std::optional<Origin> domain_origin;  // Only if `domain` was given

  [[nodiscard]] Plan plan(const v1::Settings& settings, std::span<const v1::Host> hosts) const {
    return make_plan(settings, hosts, security->domains(), topologies_of(groups));
  }
};

/// Whether it has a plan: it is not skipped, or only for want of a distro's release.
inline bool is_planned(const v1::Point& point) {
  return point.skipped().empty() ||
         std::ranges::count(point.notices(), "release-absent", &v1::Notice::code) > 0;
}

struct ResolvedCampaign {
  v1::Campaign record;
  std::string file;                 // The campaign's, to blame where no key is
  std::vector<PointSetup> setups;   // One for each of record.points
  std::set<std::uint32_t> domains;  // Those whose ids or ports the points use

  [[nodiscard]] const v1::Point& point(std::uint32_t id) const {
    return record.points(static_cast<int>(id) - 1);
  }
  [[nodiscard]] const PointSetup& setup(std::uint32_t id) const { return setups.at(id - 1); }
};

}  // namespace discobench

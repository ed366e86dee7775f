// When a point is given which of the catalogue's overrides and warnings.
#pragma once

#include <span>

#include "manager/campaign/request.hpp"
#include "manager/plan/plan.hpp"
#include "manager/points/setup.hpp"

namespace discobench {

/// What its test applications and its governance file make of it, and which keys miss its apps. Also for a
/// skipped point.
void note_programs(v1::Point& point, const PointRequest& request, const PointSetup& setup);

/// Where its probe runs, and which steps hit a server without naming it.
void note_scenario(v1::Point& point, const Plan& plan, std::span<const v1::Host> hosts);

/// Which QoS files name another domain, in place of what was noted for an earlier choice.
void note_domain(v1::Point& point, const PointSetup& setup);

/// All others. It also records the point's obstacles, and who makes its batches. `search` is null in a sweep.
void add_notes(v1::Point& point, const PointSetup& setup, std::span<const v1::Host> hosts,
               const v1::Search* search);

}  // namespace discobench

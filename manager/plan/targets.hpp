// Who carries the probe, whom each step hits, and who takes their places.
#pragma once

#include <span>
#include <string>

#include "manager/plan/plan.hpp"

namespace discobench {

/// For a plan that has its participants, its processes and its script as `steps`. It chooses the probe's ends
/// and each step's victims, and adds their successors. Throws bad input.
void choose_targets(Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts);

/// "host3", "participants 4 and 9 on host2": what a step's target turned out to be.
std::string describe_victims(const Plan& plan, std::span<const v1::Host> hosts, const PlannedStep& step);

}  // namespace discobench

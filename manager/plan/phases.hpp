// Compiles the keys that say what happens in a run, and when, to phases.
#pragma once

#include "manager/plan/plan.hpp"

namespace discobench {

/// For a plan that has its participants.
void add_phases(Plan& plan, const v1::Settings& settings);

/// Each host's processes, and the phases with what they ask of that host, on top of `common`.
std::vector<v1::HostPlan> share_out(const Plan& plan, const v1::HostPlan& common);

}  // namespace discobench

// A plan's phases: discovery, a pause if anything follows it, and one for each step, with its action at the
// beginning and its return within it.
#pragma once

#include "manager/plan/plan.hpp"

namespace discobench {

/// For a plan that has its processes, and the whole script as its steps, with their targets. It also counts
/// the plan's matches.
void add_phases(Plan& plan, const v1::Settings& settings);

}  // namespace discobench

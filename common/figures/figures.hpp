// From what the agents and the lab read to the figures of a run. All of it is pure.
#pragma once

#include <span>

#include "proto/observation.pb.h"

namespace discobench {

/// Works each report's `participants`, `changes` and `totals_overrun_s` out from its `readings`, which it
/// drops.
void add_figures(std::span<const v1::HostPlan> plans, v1::Observation& seen);

}  // namespace discobench

// Only a run shows what its launchers start.
#pragma once

#include <span>

#include "manager/plan/plan.hpp"
#include "proto/observation.pb.h"

namespace discobench {

/// Puts each further participant that a launcher started into the plans, as a process of its own, and gives
/// it its index in `seen` too. One that left of its own accord becomes a bystander. Gives how many
/// participants the main group's launchers had at the end of the first phase.
std::uint32_t add_launched(Plan& plan, std::span<v1::HostPlan> plans, v1::Observation& seen);

}  // namespace discobench

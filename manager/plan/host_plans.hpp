// From a plan to what each agent is told of it.
#pragma once

#include <vector>

#include "manager/plan/plan.hpp"

namespace discobench {

/// Each host's processes, and the phases with what they ask of that host, on top of `common`, which has a
/// program for each group and one for the servers.
std::vector<v1::HostPlan> share_out(const Plan& plan, std::span<const v1::Host> hosts,
                                    const v1::HostPlan& common);

}  // namespace discobench

// When each process starts: by `power_on`, by `stagger`, and ahead of those if it is a server.
#pragma once

#include "common/modelled_time.hpp"
#include "manager/plan/plan.hpp"

namespace discobench {

/// How long before the first participants the servers start. In real life they run already.
ModelledTime servers_lead(const v1::Settings& settings);

/// For a plan that has its processes.
void schedule_starts(Plan& plan, const v1::Settings& settings);

}  // namespace discobench

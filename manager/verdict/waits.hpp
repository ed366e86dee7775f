// How long robots wait, and how long their fleet takes to settle. The span of `power_on` is in neither.
#pragma once

#include "manager/verdict/facts.hpp"

namespace discobench {

/// Fills in `robot_ready_time_s` and `settling_time_s`. With `power_on`, a participant's times then count
/// from when the peers that it waited for were on.
void add_waits(const Facts& facts, Verdict& verdict, v1::SystemResult& system);

}  // namespace discobench

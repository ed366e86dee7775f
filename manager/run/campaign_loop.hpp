// A campaign's runs, one after the other.
#pragma once

#include "manager/run/attempt.hpp"

namespace discobench {

/// Does those that the store lacks. Throws when it is interrupted, and when a run stays invalid however often
/// it is tried.
void run_campaign(const RunContext& context);

}  // namespace discobench

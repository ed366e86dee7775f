// What a point's plan shows that its reader must be told.
#pragma once

#include <span>

#include "common/schema/notice.hpp"
#include "manager/plan/plan.hpp"

namespace discobench {

/// False if no plan of these settings has any.
bool may_have_caveats(const v1::Settings& settings);

/// The matches that it cuts, the paths that it lacks, and data that its links cannot carry.
Notices caveats_of(const Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts);

}  // namespace discobench

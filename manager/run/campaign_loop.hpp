// A campaign's runs, one after the other.
#pragma once

#include "manager/points/points.hpp"
#include "manager/lab/lab.hpp"
#include "manager/run/attempt.hpp"
#include "manager/terminal/status.hpp"
#include "monitor/monitor.hpp"

namespace discobench {

/// Does those that the store lacks. Throws when it is interrupted, and when a run stays invalid however often
/// it is tried.
void run_campaign(const ResolvedCampaign& campaign, Lab& lab, const RunOptions& options, Monitor& monitor,
                  StatusLine& status);

}  // namespace discobench

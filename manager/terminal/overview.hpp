// What the terminal says before a campaign and after it.
#pragma once

#include <string>
#include <vector>

#include "manager/points/points.hpp"
#include "monitor/results/store.hpp"

namespace discobench {

/// The overrides and the skipped points, each once, with the points that it concerns.
std::vector<std::string> notes_on(const v1::Campaign& campaign);

/// Likewise the warnings that are known before any run.
std::vector<std::string> warnings_on(const v1::Campaign& campaign);

/// Each point's placement, matches and memory, and the order of the runs.
std::string describe_plans(const ResolvedCampaign& campaign);

/// The minimum, median and maximum of the main metrics for each point, and what to be wary of.
std::string describe_results(const Store& store);

}  // namespace discobench

// What the terminal says before a campaign.
#pragma once

#include <string>
#include <vector>

#include "manager/points/points.hpp"

namespace discobench {

/// The overrides and the skipped points, each once, with the points that it concerns.
std::vector<std::string> notes_on(const v1::Campaign& campaign);

/// Likewise the warnings that are known before any run.
std::vector<std::string> warnings_on(const v1::Campaign& campaign);

/// Each point's placement, matches and memory, and the order of the runs.
std::string describe_plans(const ResolvedCampaign& campaign);

}  // namespace discobench

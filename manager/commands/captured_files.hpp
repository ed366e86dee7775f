// Writes a captured system as the files that `run` takes. All of it throws bad input for what `run` would
// refuse.
#pragma once

#include <filesystem>
#include <string>

#include "monitor/captures/campaign/campaign.hpp"

namespace discobench {

void write_topology(const std::filesystem::path& file, const captures::CapturedTopology& made);
/// With its topologies, and none unless all can be run.
void write_campaign(const std::filesystem::path& file, const captures::CapturedCampaign& made);

}  // namespace discobench

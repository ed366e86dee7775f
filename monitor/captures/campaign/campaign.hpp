// A captured system as a campaign: each address is a robot, and robots that are alike share a topology.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "monitor/captures/campaign/topology.hpp"

namespace discobench::captures {

struct CapturedCampaign {
  std::string yaml;
  std::vector<std::pair<std::filesystem::path, CapturedTopology>> topologies;
  std::vector<std::string> unseen;  // What the capture could not tell. The file says it too
};

/// It is to be written to `file`. Further topologies get the name of the first, with a number. Throws bad
/// input if the hosts are too many kinds.
CapturedCampaign campaign_of(const Analysis& analysis, const Selection& selection,
                             const std::filesystem::path& file, const std::filesystem::path& topology);

}  // namespace discobench::captures

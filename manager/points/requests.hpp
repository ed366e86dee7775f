// All that can be settled about a campaign's points before a lab is opened.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "manager/campaign/request.hpp"

namespace discobench {

/// Reads the campaign, fills in the defaults that follow from other keys, and refuses the keys that do not go
/// together on any lab of this kind. Throws bad input.
std::vector<PointRequest> expand_campaign(const std::string& text, const std::filesystem::path& file,
                                          const std::vector<std::string>& sets, bool carries_frames = true);
/// The same for points that have been read already.
std::vector<PointRequest> complete_requests(std::vector<PointRequest> requests, bool carries_frames);

}  // namespace discobench

// From a campaign file and --set to the points that they ask for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "manager/campaign/request.hpp"

namespace discobench {

/// The product of the axes, for each case, with the schema's defaults and no others. Each of `sets` is
/// KEY=VALUE, and beats the file and its cases. Throws bad input for a word or a value that means nothing.
/// Whether the keys go together is not decided here.
std::vector<PointRequest> read_campaign(const std::string& text, const std::filesystem::path& file,
                                        const std::vector<std::string>& sets);

}  // namespace discobench

// The diagnoses of a campaign's incomplete runs, as the terminal shows them.
#pragma once

#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// One for each point and cause. Empty if no run stalled.
std::string describe_stalls(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

}  // namespace discobench

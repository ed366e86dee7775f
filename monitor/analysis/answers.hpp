// What a campaign's results say to the questions that users ask of them.
#pragma once

#include <vector>

#include "monitor/table/table.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Those that the campaign has figures for, from each run's last attempt. It need not have ended.
/// With `only_asked`, just those that one of its keys asks for, such as `search` or `idle`.
std::vector<Table> answers(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                           bool only_asked = false);

}  // namespace discobench

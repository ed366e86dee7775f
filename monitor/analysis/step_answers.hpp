// The answers about scenarios: a row for each line of each point's.
#pragma once

#include <vector>

#include "monitor/table/table.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// What each line cost, and what became of the memory over its cycles.
std::vector<Table> answers_on_steps(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

}  // namespace discobench

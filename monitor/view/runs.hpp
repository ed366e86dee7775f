// The list of runs, and why some are incomplete.
#pragma once

#include <vector>

#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

void add_runs(const ViewSource& source, v1::View& view);

/// One for each cause at each point. Its `key` is the question that it answers.
std::vector<v1::View::Finding> stalls_of(const ViewSource& source);

}  // namespace discobench

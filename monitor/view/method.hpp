// What a page says of how its figures came about. docs/method.md has the full definitions.
#pragma once

#include <string>

#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// What the metric has one value for in a run: "participant", "process", "step". Nothing if it is the run's.
std::string spread_over(const Metric& metric, const v1::Campaign& campaign);

/// Each statement names the points that it holds for, unless it holds for all that are not skipped.
void add_method(const ViewSource& source, v1::View& view);

}  // namespace discobench

// The metrics, the points' figures, and the series that they form against each key.
#pragma once

#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

void add_charts(const ViewSource& source, v1::View& view);

}  // namespace discobench

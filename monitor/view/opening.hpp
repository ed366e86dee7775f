// The few sentences that a page opens with: what was measured, what won, what failed and why.
#pragma once

#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// After the warnings.
void add_opening(const ViewSource& source, v1::View& view);

}  // namespace discobench

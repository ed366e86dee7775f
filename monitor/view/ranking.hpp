// Which point did best, and which worst.
#pragma once

#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// Adds sentences to the opening, for each set of points whose figures compare.
void say_rankings(const ViewSource& source, v1::View& view);

}  // namespace discobench

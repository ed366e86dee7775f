// What a point's reader must be told before it runs: where discobench departs from the user's own system,
// and what will cast doubt on its figures.
#pragma once

#include <span>

#include "manager/points/points.hpp"

namespace discobench {

/// For a point that is not skipped. `search` is null in a sweep.
void add_notes(v1::Point& point, const PointSetup& setup, const v1::Resolution& resolution,
               std::span<const v1::Host> hosts, const v1::Search* search);

}  // namespace discobench

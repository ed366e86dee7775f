// The order of a campaign's runs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "common/units.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Each run's id, point and repetition. Every point has its first repetition before any has its second,
/// and each round has its own order, drawn from `seed`, so that drift on a host favours no point.
/// Only a series with `stop_after` goes from its smallest size to its largest.
std::vector<v1::Run> make_schedule(const v1::Campaign& campaign);

}  // namespace discobench

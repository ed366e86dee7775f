// What the key `slowdown` says of a point. testapp/clock/ does the slowing.
#pragma once

#include <algorithm>

#include "proto/campaign.pb.h"

namespace discobench {

/// 1 in a test that has no such key.
inline double slowdown_of(const v1::Settings& settings) {
  return std::max(1.0, settings.slowdown());
}

/// Whether its times were taken on slowed clocks.
inline bool is_emulated(const v1::Settings& settings) {
  return slowdown_of(settings) > 1;
}

}  // namespace discobench

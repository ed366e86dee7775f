// How sure a point's time is. docs/method.md#how-sure has the rules.
#pragma once

#include <optional>
#include <span>

#include "proto/campaign.pb.h"

namespace discobench {

/// Where the last participant's time may lie.
struct TimeSpread {
  double low_s = 0;
  double high_s = 0;     // Infinite if a run was incomplete
  bool is_wide = false;  // No one figure stands for it
};

/// From each run's time, which is infinite for an incomplete one. Nothing unless one is complete.
std::optional<TimeSpread> spread_of_times(const v1::Settings& settings, std::span<const double> times_s);

/// "120 ms to 1.10 s", or "120 ms to never".
std::string describe(const TimeSpread& spread);

}  // namespace discobench

#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "common/units.hpp"

namespace discobench {

/// A remote clock's reading, taken between two readings of ours.
struct ClockProbe {
  Clock::time_point sent;
  std::int64_t remote_ns = 0;
  Clock::time_point received;
};

/// Bounds on a remote clock's lead over ours. Every probe must lie between its sending and its answer,
/// so each narrows them, whatever the delays were.
class ClockOffset {
 public:
  void add(const ClockProbe& probe) {
    low_ = std::max(low_, probe.remote_ns - to_ns(probe.received));
    high_ = std::min(high_, probe.remote_ns - to_ns(probe.sent));
  }
  [[nodiscard]] std::int64_t ns() const { return low_ + ((high_ - low_) / 2); }
  [[nodiscard]] std::int64_t error_ns() const { return (std::abs(high_ - low_) / 2) + 1; }

 private:
  std::int64_t low_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t high_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace discobench

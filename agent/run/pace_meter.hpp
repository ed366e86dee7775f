// Tells a phase that is slow from one that has stalled.
#pragma once

#include <deque>

#include "common/modelled_time.hpp"
#include "proto/agent.pb.h"

namespace discobench {

class PaceMeter {
 public:
  /// `first` counts as taken at `start`, from when the participants are timed.
  PaceMeter(Clock::time_point start, const v1::Snapshot& first, Slowdown slowdown);

  void add(const v1::Snapshot& snapshot);
  /// Over the last tenth of the time, but at least over a second of the participants' clocks, in which both
  /// libraries repeat themselves: a shorter lull is no stall.
  [[nodiscard]] v1::Pace read() const;

 private:
  struct Sample {
    Clock::time_point at;
    v1::Snapshot::Matches matches;
  };

  Clock::time_point start_;
  Clock::duration least_stretch_;
  std::deque<Sample> samples_;  // The first is the last one before that stretch
};

}  // namespace discobench

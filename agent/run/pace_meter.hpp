// Tells a run that is slow from one that has stalled.
#pragma once

#include <cstdint>
#include <deque>

#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

class PaceMeter {
 public:
  struct Sample {
    Clock::time_point at;
    std::int64_t matches = 0;
    std::int64_t peers = 0;  // Found, plus authenticated
  };

  /// `start` is at the participants' start.
  PaceMeter(const Sample& start, double slowdown) : start_(start.at), slowdown_(slowdown), samples_{start} {}

  void add(const Sample& sample);
  /// Over the last tenth of the time, but at least over a second of the participants' clocks, in which both
  /// libraries repeat themselves: a shorter lull is no stall.
  [[nodiscard]] v1::Pace read() const;

 private:
  Clock::time_point start_;
  double slowdown_;
  std::deque<Sample> samples_;  // The first is the last one before that stretch
};

}  // namespace discobench

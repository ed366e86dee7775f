// Keeps a host's totals over a run, in a bounded number of samples. It reads nothing itself.
#pragma once

#include <vector>
#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

inline constexpr int usual_intervals = 64;

class TimelineMeter {
 public:
  /// What the interface has sent, and what the taps have seen the participants send.
  struct Traffic {
    std::uint64_t network_bytes = 0;
    v1::Totals tapped;
  };

  /// `first` is from before the start. `step` is the real time between samples, until they become too many.
  TimelineMeter(Clock::time_point start, Clock::duration step, const v1::Timeline::Sample& first,
                int most_steps = usual_intervals);

  /// When it next wants to be told of anything.
  [[nodiscard]] Clock::time_point next_due(Clock::time_point now) const;
  [[nodiscard]] bool wants_sample(Clock::time_point now) const { return now >= next_sample_; }
  /// Memory is dear to read, so most samples go without.
  [[nodiscard]] bool wants_memory(Clock::time_point now) const;
  [[nodiscard]] bool wants_traffic(Clock::time_point now) const { return timed_ && now > start_; }

  void add_sample(Clock::time_point now, v1::Timeline::Sample sample);
  void add_traffic(Clock::time_point now, const Traffic& traffic);
  /// The timed part ended at an instant before the last `add_traffic`, when the taps stood at `tapped`.
  void end_timed_part(Clock::time_point at, const v1::Totals& tapped);

  [[nodiscard]] v1::Timeline read() const;

 private:
  struct Reading {
    Clock::duration at;
    double network_bytes;
    double tapped_bytes;
  };

  void thin_out(v1::Timeline::Sample& next);

  int most_steps_;
  Clock::time_point start_;
  Clock::duration first_step_;
  Clock::duration step_;
  Clock::time_point next_sample_;
  std::vector<v1::Timeline::Sample> samples_;
  std::vector<Reading> readings_{{}};
  bool timed_ = true;
};

}  // namespace discobench

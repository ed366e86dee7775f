// Keeps a bounded number of a host's snapshots over a run. It reads nothing itself.
#pragma once

#include <vector>

#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

class Timeline {
 public:
  /// `first` is from before the start. `step` is the time between samples, until they become too many.
  Timeline(Clock::time_point start, Clock::duration step, v1::Snapshot first, int most_steps);

  /// When it next wants to be told of anything.
  [[nodiscard]] Clock::time_point next_due(Clock::time_point now) const;
  [[nodiscard]] bool wants_sample(Clock::time_point now) const { return now >= next_sample_; }
  /// Memory is dear to read, so most samples go without.
  [[nodiscard]] bool wants_memory(Clock::time_point now) const;
  [[nodiscard]] bool wants_traffic(Clock::time_point now) const { return timed_ && now > start_; }

  void add_sample(v1::Snapshot sample);
  /// It keeps only what the interface has sent, and what the taps have seen the participants send.
  void add_traffic(const v1::Snapshot& snapshot);

  /// The timed part ended at an instant before the last `add_traffic`, when the taps stood at `tapped`.
  void end_timed_part(Clock::time_point at, const v1::Totals& tapped);

  [[nodiscard]] v1::Timeline read() const;

 private:
  struct Reading {
    Clock::duration at;
    double network_bytes;
    double tapped_bytes;
    double network_packets;
  };

  void thin_out(v1::Snapshot& next);

  int most_steps_;
  Clock::time_point start_;
  Clock::duration first_step_;
  Clock::duration step_;
  Clock::time_point next_sample_;
  std::vector<v1::Snapshot> samples_;
  std::vector<Reading> readings_{{}};
  bool timed_ = true;
};

}  // namespace discobench

// What an agent tells the manager of its participants: while they run, at the hold, and once they are gone.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include "agent/host/sampler.hpp"
#include "agent/run/running_process.hpp"
#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

// Tells a run that is slow from one that has stalled.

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

/// All but `ready` and `sample`. `first` has the processes of the first phase, which count from the outset.
v1::Progress progress_of(const Processes& processes, const std::set<std::uint32_t>& first,
                         Clock::time_point now);

/// The CPU time that they have used.
std::uint64_t cpu_ns_of(const Processes& processes);
PaceMeter::Sample gains_of(const Processes& processes, Clock::time_point now);

/// Their traffic, added up.
v1::Totals traffic_of(const Processes& processes);
v1::Totals traffic_in(const v1::Snapshot& snapshot);
/// All but its instant and `network_bytes`.
v1::Timeline::Sample sample_of(const Processes& processes, bool with_memory);

/// Begins the window anew. A gap that is still open counts.
std::optional<v1::ProbeReading> take_probe_reading(const Processes& processes,
                                                   ProbeWindow ProbeCounters::* which);
std::uint64_t probe_frame_bytes(const Processes& processes);

/// Of those that are to have started before `started_by`: at an instant that has just passed, or with 0 now,
/// and then with their memory.
v1::Snapshot take_snapshot(const Processes& processes, std::int64_t at_ns, Clock::time_point started_by);

/// What their counters tell.
v1::Report report_on(const Processes& processes);
void add_freezes(const std::vector<FreezeWatch::Freeze>& freezes, const Processes& processes,
                 v1::Report& report);

/// The taps' counts and the socket buffers.
v1::HostResult sum_up(const Processes& processes);

}  // namespace discobench

// One phase on one host, from its beginning to its end: its actions, its goals and its two snapshots.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "agent/run/goals.hpp"
#include "agent/run/pace_meter.hpp"
#include "agent/run/phase_load.hpp"
#include "agent/run/process_pool.hpp"
#include "agent/run/run_clock.hpp"
#include "agent/run/sampler.hpp"

namespace discobench {

using Emit = std::function<void(v1::Event)>;

class PhaseRun {
 public:
  /// What all phases of a run share.
  struct Host {
    const v1::HostPlan& plan;
    ProcessPool& pool;
    Sampler& sampler;
    GoalGiver& goals;
    const Emit& emit;
    RunClock& clock;
  };

  /// Schedules the actions, and gives the goals. Throws bad input if they cannot be had here.
  PhaseRun(const Host& host, const v1::Command::Begin& begin);
  PhaseRun(const PhaseRun&) = delete;
  PhaseRun& operator=(const PhaseRun&) = delete;

  [[nodiscard]] Clock::time_point start() const { return start_; }
  [[nodiscard]] Clock::time_point next_duty() const;
  /// Does what is due at an instant, which must not wait for anything else.
  void run_timers();
  /// Tells the manager once it has converged on this host. `woke` is from before the last `run_timers`.
  void look(Clock::time_point woke);

  /// All hosts had converged at this instant, which has just passed.
  void end(Clock::time_point at);
  /// The next phase or the hold has come. If it had not ended, it is cut short.
  void close();

  [[nodiscard]] const v1::Readings::OfPhase& readings() const { return readings_; }
  /// Null unless it gives times.
  [[nodiscard]] PhaseLoad* load() { return load_ ? &*load_ : nullptr; }
  [[nodiscard]] std::optional<v1::Pace> pace();

 private:
  void announce(const v1::Command::Begin& begin);
  void mark_departing();
  void schedule_actions();
  void schedule_faults();
  void schedule_readings();
  void take_first();
  void take_last(Clock::time_point at);
  void note_lateness(Clock::duration late);
  [[nodiscard]] bool is_watching() const;
  /// When it converged on this host; nothing if it has not, or no longer has.
  std::optional<std::uint64_t> converged_ns();
  std::optional<std::uint64_t> probe_resumed_ns();

  Host host_;
  const v1::Phase& phase_;
  Clock::time_point start_;
  Clock::time_point awaited_from_;
  Clock::time_point earliest_end_;
  bool by_wire_;
  std::multimap<Clock::time_point, std::function<void()>> timers_;
  v1::Readings::OfPhase readings_;
  std::optional<PhaseLoad> load_;
  std::optional<PaceMeter> pace_;
  std::optional<std::uint64_t> probe_resumed_ns_;
  bool matched_ = false;
  bool settled_ = false;
};

}  // namespace discobench

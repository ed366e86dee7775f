// A WireTracker on the real clock, in a process that it ends if the wire cannot tell of it.
#pragma once

#include <chrono>

#include "tap/tap.hpp"
#include "tap/wire_tracker.hpp"

namespace discobench {

/// Between two looks, on the participant's own clock.
inline constexpr std::chrono::milliseconds wire_look_period{50};

/// Says why on standard error, and ends the process.
[[noreturn]] void end_as_unmeasurable(Counters& counters, const char* reason);

class WireWatch final : public DatagramWatcher {
 public:
  WireWatch(const WireTracker::Settings& settings, Meter& meter)
      : tracker(settings, meter), counters_(meter.counters()) {}

  void sending(rtps::Bytes datagram) override;
  void received(rtps::Bytes datagram) override;
  void look();

  WireTracker tracker;

 private:
  Counters& counters_;
};

inline WireGoal wire_goal_of(const v1::Goal& goal) {
  return {goal.number(),
          goal.peers(),
          goal.awaits_departing(),
          goal.heard_since_ns(),
          {goal.gone().begin(), goal.gone().end()},
          {goal.departing().begin(), goal.departing().end()}};
}

inline WireTracker::Settings wire_settings_of(const v1::Assignment& assignment) {
  const Slowdown slowdown(assignment.slowdown());
  const ModelledTime quiet(static_cast<double>(assignment.configuration().quiet_ns()) / 1e9);
  return {assignment.participant().peers_expected(), slowdown.real(quiet).count(), slowdown,
          !assignment.domain().servers().empty()};
}

}  // namespace discobench

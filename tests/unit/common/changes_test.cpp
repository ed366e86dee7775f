// From a host's snapshots and the lab's counts to a run's steps and losses.
#include "common/figures/changes.hpp"

#include "common/figures/losses.hpp"
#include "common/modelled_time.hpp"
#include "proto/observation.pb.h"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

static_assert(!std::is_convertible_v<ModelledTime, Clock::duration> &&
              !std::is_convertible_v<Seconds, ModelledTime> && !std::is_convertible_v<double, ModelledTime> &&
              !std::is_convertible_v<Slowdown, double>);

TEST(Changes, AStepIsTheDifferenceOfItsTwoSnapshots) {
  // Process 1 joins before the steps, 2 in the first step, and 3 is a server.
  const auto plan = from_text<v1::HostPlan>(R"(
      processes { participants { index: 0 } } processes { participants { index: 1 } }
      processes { participants { index: 2 } } processes { participants { index: 3 server: true } }
      phases {} phases { renews_goals: true } phases { renews_goals: true step: 1 } phases { renews_goals: true step: 2 })");
  const auto readings = from_text<v1::Readings>(R"(
      phases { start_ns: 1000 }
      phases { phase: 1 first { processes { key: 0 } } }
      phases { phase: 2 first { processes { key: 0 } processes { key: 1 } } }
      phases { phase: 3 start_ns: 5000 reached_ns: 5700 lateness_ns: 3
        first { totals { bytes_sent: 100 cpu_ns: 10 } network_bytes: 40 matches { lost: 2 lost_otherwise: 1 }
                processes { key: 0 value { rss_bytes: 1000 } } processes { key: 1 value { rss_bytes: 2000 } }
                processes { key: 2 value { rss_bytes: 4000 } } }
        last { at_ns: 5900 totals { bytes_sent: 350 cpu_ns: 17 } network_bytes: 100
               matches { lost: 9 lost_earlier: 5 lost_otherwise: 3 stale: 8 stale_earlier: 2 dropped_ns: 5200 }
               processes { key: 0 value { rss_bytes: 900 } } processes { key: 1 value { rss_bytes: 2300 } }
               processes { key: 2 value { rss_bytes: 4010 } } processes { key: 3 value { rss_bytes: 7000 } } } })");
  const auto seen =
      from_text<v1::Observation>("network {} network {} network {} network { fault_lateness_ns: 30 }");
  const std::vector<v1::Report::Change> changes = changes_of(plan, readings, seen.network());
  ASSERT_EQ(changes.size(), 3U);
  EXPECT_EQ(changes.back().ShortDebugString(), from_text<v1::Report::Change>(R"(
                phase: 3 at_ns: 4000 span_ns: 900 reached_ns: 700 dropped_ns: 200 lateness_ns: 30 matches_lost: 4
                matches_lost_otherwise: 2 matches_stale: 6 bytes_sent: 250 network_bytes: 60 cpu_ns: 7 survivors: 2
                survivors_rss_bytes: 3200 rss_growth_bytes: 210 server_rss_bytes: 7000 matches_lost_so_far: 9)")
                                                   .ShortDebugString());
}

TEST(Losses, GoToThoseThatHeldThePortInThatPhase) {
  // Process 1 takes the place, and the ports, of process 0. All three share port 5.
  auto report = from_text<v1::Report>(R"(
      participants { index: 0 } participants { index: 1 } participants { index: 2 }
      readings {
        phases { last { processes { key: 0 } processes { key: 2 } } }
        phases { last { processes { key: 1 } processes { key: 2 } } }
        participants { key: 0 value { ports: [5, 6] } } participants { key: 1 value { ports: [5, 6] } }
        participants { key: 2 value { ports: [5, 7] } } })");
  const auto seen = from_text<v1::Observation>(R"(
      network { hosts {} hosts { lost_by_port { key: 5 value: 1 } lost_by_port { key: 6 value: 10 } } }
      network { hosts {} hosts { lost_by_port { key: 5 value: 3 } lost_by_port { key: 6 value: 50 }
                                 lost_by_port { key: 7 value: 100 } lost_by_port { key: 8 value: 1000 } } })");
  add_losses(seen.network(), 1, report);
  EXPECT_THAT(
      (std::array{report.participants(0).datagrams_dropped(), report.participants(1).datagrams_dropped(),
                  report.participants(2).datagrams_dropped()}),
      ElementsAre(11, 42, 103));
}

}  // namespace
}  // namespace discobench

// From an agent's readings to a run's intervals and its network figures.
#include "agent/run/timeline.hpp"

#include "common/figures/timeline.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

using std::chrono::milliseconds;

constexpr Clock::time_point run_start{std::chrono::hours(1)};

v1::Totals tapped(std::uint64_t bytes) {
  v1::Totals totals;
  totals.set_bytes_sent(bytes);
  return totals;
}

v1::Snapshot snapshot_at(Clock::time_point at, std::uint64_t network_bytes, std::uint64_t bytes_sent) {
  v1::Snapshot snapshot;
  snapshot.set_at_ns(to_ns(at));
  snapshot.set_network_bytes(network_bytes);
  *snapshot.mutable_totals() = tapped(bytes_sent);
  return snapshot;
}

/// A host that sends a byte every millisecond, and whose agent is always 3 ms late.
v1::Timeline steady_for(milliseconds span) {
  Timeline meter(run_start, milliseconds(100), {}, 64);
  for (auto now = run_start; now < run_start + span;) {
    now = std::min(meter.next_due(now) + milliseconds(3), run_start + span);
    const std::uint64_t bytes = (now - run_start) / milliseconds(1);
    meter.add_traffic(snapshot_at(now, bytes, bytes));
    if (meter.wants_sample(now) || now == run_start + span) {
      meter.add_sample(snapshot_at(now, bytes, bytes));
    }
  }
  return meter.read();
}

TEST(Timeline, ALongRunKeepsFewSamplesAndLosesNoByte) {
  const v1::Timeline timeline = steady_for(milliseconds(100'050));
  EXPECT_EQ(timeline.step_ns(), 1'600'000'000);
  const auto intervals = intervals_of({{"host1", &timeline}}, {});
  ASSERT_EQ(intervals.size(), 63U);
  EXPECT_TRUE(std::all_of(intervals.begin(), intervals.end() - 1,
                          [](const auto& one) { return one.bytes_sent() == 1600; }));
  EXPECT_EQ(intervals.back().bytes_sent(), 850U);
  EXPECT_DOUBLE_EQ(intervals.back().time_s(), 100.05);
}

TEST(Timeline, ThePeakIsOfAllHostsTogetherOnTheParticipantsClock) {
  const v1::Timeline one = steady_for(milliseconds(1000));
  const v1::Timeline other = steady_for(milliseconds(500));
  const v1::SystemResult real = network_figures({{"a", &one}, {"b", &other}}, {});
  EXPECT_EQ(real.network_bytes(), 1500);
  EXPECT_EQ(real.network_peak_bytes_per_s(), 2000);
  EXPECT_EQ(network_figures({{"a", &one}, {"b", &other}}, Slowdown(4)).network_peak_bytes_per_s(), 8000);
}

TEST(Timeline, AHostWithoutOneLeavesTheFiguresEmpty) {
  const v1::Timeline one = steady_for(milliseconds(300));
  const v1::Timeline none;
  EXPECT_FALSE(network_figures({{"a", &one}, {"b", &none}}, {}).has_network_bytes());
  EXPECT_THAT(intervals_of({{"a", &one}, {"b", &none}}, {}), IsEmpty());
}

TEST(Timeline, TheLastReadingIsSplitAsTheTapsSawIt) {
  Timeline meter(run_start, milliseconds(100), {}, 64);
  meter.add_traffic(snapshot_at(run_start + milliseconds(100), 1000, 2000));
  meter.add_traffic(snapshot_at(run_start + milliseconds(200), 2000, 4000));
  meter.end_timed_part(run_start + milliseconds(110), tapped(3800));
  EXPECT_THAT(meter.read().network_bytes(), ElementsAre(0, 1000, 1900));
  EXPECT_FALSE(meter.wants_traffic(run_start + milliseconds(300)));
}

}  // namespace
}  // namespace discobench

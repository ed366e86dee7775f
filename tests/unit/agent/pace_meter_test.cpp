#include "agent/run/pace_meter.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

/// A match a second until `stalls_at`, sampled each second until `end`.
v1::Pace pace_of(int stalls_at, int end, double slowdown = 1) {
  PaceMeter meter({}, {}, Slowdown(slowdown));
  for (int second = 1; second <= end; ++second) {
    v1::Snapshot snapshot;
    snapshot.set_at_ns(second * 1'000'000'000L);
    snapshot.mutable_matches()->set_living(std::min(second, stalls_at));
    meter.add(snapshot);
  }
  return meter.read();
}

TEST(PaceMeter, LooksAtTheLastTenthOrAtASecondOfTheParticipantsClocks) {
  EXPECT_EQ(pace_of(100, 100).span_s(), 10);
  EXPECT_EQ(pace_of(100, 100).matches(), 10);
  EXPECT_EQ(pace_of(90, 100).matches(), 0);
  EXPECT_EQ(pace_of(90, 100, 30).matches(), 20);
}

}  // namespace
}  // namespace discobench

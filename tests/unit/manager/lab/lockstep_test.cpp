#include "manager/lab/model/lockstep.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(Lockstep, AHostsTurnGrowsWithTheThreadsThatWaitForEachCore) {
  EXPECT_EQ(turn_ns(0, 1), 4'000'000);
  EXPECT_EQ(turn_ns(31, 0.5), 4'000'000);
  EXPECT_EQ(turn_ns(32, 1), 8'000'000);
  EXPECT_EQ(turn_ns(32, 4), 4'000'000);
  EXPECT_EQ(turn_ns(100'000, 1), 32'000'000);
}

TEST(Lockstep, GoesOnByASliceWhileAThreadIsParkedAndElseJumps) {
  constexpr std::int64_t ms = 1'000'000;
  EXPECT_EQ(next_instant_ns(10 * ms, true, 500 * ms, 900 * ms), 14 * ms);
  EXPECT_EQ(next_instant_ns(10 * ms, false, 500 * ms, 900 * ms), 500 * ms);
  EXPECT_EQ(next_instant_ns(10 * ms, false, (10 * ms) + 1, 900 * ms), 10.1 * ms);
  EXPECT_EQ(next_instant_ns(10 * ms, false, lab::never_ns, 900 * ms), 900 * ms);
  EXPECT_EQ(next_instant_ns(10 * ms, true, 500 * ms, 11 * ms), 11 * ms);
}

TEST(Lockstep, WorkFollowsEarlierWorkButIdleTimeIsNotSavedUp) {
  std::atomic<std::int64_t> busy_until = 0;
  lab::occupy(busy_until, 100, 30);
  lab::occupy(busy_until, 110, 30);
  EXPECT_EQ(busy_until, 160);
  lab::occupy(busy_until, 500, 30);
  EXPECT_EQ(busy_until, 530);
}

TEST(Lockstep, OnlyATimerToSendAgainHoldsAJumpBack) {
  const auto with_timer = [](const std::string& timer) {
    return "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt\n"
           "   0: 010012C6:1D17 020012C6:A2F4 01 00000010:00000000 " +
           timer + ":00000014 00000000\n";
  };
  EXPECT_TRUE(awaits_tcp_timer(with_timer("01")));
  EXPECT_FALSE(awaits_tcp_timer(with_timer("00")));
  EXPECT_FALSE(awaits_tcp_timer(with_timer("02")));
}

TEST(SendBuffer, LinuxsDefaultHoldsAsManyDatagramsAsItDoesThere) {
  const auto held = [](std::size_t payload) { return (212'992 / lab::charge_for(payload + 42)) + 1; };
  EXPECT_THAT((std::array{held(100), held(300), held(1400)}), ElementsAre(257, 167, 93));
}

}  // namespace
}  // namespace discobench

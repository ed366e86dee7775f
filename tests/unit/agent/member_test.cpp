#include "agent/run/member.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

constexpr std::int64_t ms = 1'000'000;

TEST(Member, TotalsComeFromTheTrailAndSayWhenItHasBeenOverwritten) {
  const auto counters = std::make_unique<Counters>();
  v1::Totals now;
  now.set_bytes_sent(77777);
  const auto leave_checkpoints = [&](std::uint64_t until) {
    for (; counters->checkpoints_written < until; ++counters->checkpoints_written) {
      Checkpoint& checkpoint =
          counters->checkpoints[counters->checkpoints_written % counters->checkpoints.size()];
      checkpoint.at_ns = (counters->checkpoints_written + 1) * ms;
      checkpoint.bytes_sent = counters->checkpoints_written + 1;
    }
  };
  EXPECT_EQ(totals_at(*counters, ms, now).bytes_sent(), 77777);
  leave_checkpoints(10);
  EXPECT_EQ(totals_at(*counters, (4 * ms) + 1, now).bytes_sent(), 5);
  EXPECT_EQ(totals_at(*counters, (4 * ms) + 1, now).at_ns(), (4 * ms) + 1);
  EXPECT_EQ(totals_at(*counters, 11 * ms, now).bytes_sent(), 77777);
  leave_checkpoints(2000);
  EXPECT_EQ(totals_at(*counters, 1900 * ms, now).bytes_sent(), 1900);
  const v1::Totals late = totals_at(*counters, 5 * ms, now);
  EXPECT_GT(late.bytes_sent(), 2000 - counters->checkpoints.size());
  EXPECT_EQ(late.at_ns(), static_cast<std::int64_t>(late.bytes_sent()) * ms);
}

TEST(Member, TakesAnInstantOnlyFromTheGoalThatItIsAbout) {
  const auto counters = std::make_unique<Counters>();
  v1::Participant participant;
  participant.add_endpoints()->set_matches_expected(2);
  Member member(participant, {}, *counters);
  EXPECT_FALSE(member.reached_ns());
  counters->goal_reached = 1;
  counters->complete_ns = 5;
  counters->rematched_ns = 9;
  EXPECT_EQ(member.reached_ns(), 5);
  v1::Goal goal;
  goal.set_number(2);
  (*goal.mutable_matches())[0] = 3;
  member.aim(goal);
  EXPECT_EQ(member.matches_due(), 3);
  EXPECT_FALSE(member.reached_ns());
  counters->goal_reached = 2;
  EXPECT_EQ(member.reached_ns(), 9);
}

}  // namespace
}  // namespace discobench

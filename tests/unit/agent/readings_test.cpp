#include "agent/run/readings.hpp"

#include <memory>

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

constexpr std::int64_t ms = 1'000'000;

v1::Participant expecting(std::uint32_t matches) {
  v1::Participant participant;
  participant.add_endpoints()->set_matches_expected(matches);
  return participant;
}

TEST(Readings, TimesCountFromTheScheduledStartAndFiguresEndAtCompletion) {
  const auto counters = std::make_unique<Counters>();
  EXPECT_FALSE(read_result(*counters, expecting(0), 100 * ms, {}).complete());  // It never started
  counters->started_ns = 110 * ms;
  counters->cpu_at_start_ns = 5 * ms;
  const Totals totals{.cpu_ns = 50 * ms, .bytes_sent = 900};
  const v1::ParticipantResult waiting = read_result(*counters, expecting(2), 100 * ms, totals);
  EXPECT_FALSE(waiting.complete() || waiting.has_discovery_time_s() || waiting.has_bytes_sent());
  EXPECT_DOUBLE_EQ(waiting.start_delay_s(), 0.01);

  counters->complete_ns = 350 * ms;
  counters->cpu_at_complete_ns = 25 * ms;
  counters->at_complete.bytes_sent[static_cast<std::size_t>(TrafficClass::spdp)] = 300;
  counters->at_complete.bytes_sent[static_cast<std::size_t>(TrafficClass::encrypted)] = 40;
  const v1::ParticipantResult done = read_result(*counters, expecting(2), 100 * ms, totals);
  EXPECT_TRUE(done.complete());
  EXPECT_THAT((std::vector{done.discovery_time_s(), done.cpu_s(), done.cpu_s_total(), done.bytes_sent(),
                           done.bytes_sent_protected(), done.bytes_sent_total()}),
              ElementsAre(0.25, 0.02, 0.045, 340, 40, 900));
}

TEST(Readings, TotalsComeFromTheTrailAndSayWhenItHasBeenOverwritten) {
  const auto counters = std::make_unique<Counters>();
  const Totals now{.bytes_sent = 77777};
  const auto leave_checkpoints = [&](std::uint64_t until) {
    for (; counters->checkpoints_written < until; ++counters->checkpoints_written) {
      Checkpoint& checkpoint =
          counters->checkpoints[counters->checkpoints_written % counters->checkpoints.size()];
      checkpoint.at_ns = (counters->checkpoints_written + 1) * ms;
      checkpoint.bytes_sent = counters->checkpoints_written + 1;
    }
  };
  EXPECT_EQ(totals_at(*counters, ms, now).bytes_sent, 77777);
  leave_checkpoints(10);
  EXPECT_EQ(totals_at(*counters, (4 * ms) + 1, now).bytes_sent, 5);
  EXPECT_EQ(totals_at(*counters, (4 * ms) + 1, now).overrun_ns, 0);
  EXPECT_EQ(totals_at(*counters, 11 * ms, now).bytes_sent, 77777);
  leave_checkpoints(2000);
  EXPECT_EQ(totals_at(*counters, 1900 * ms, now).bytes_sent, 1900);
  const Totals late = totals_at(*counters, 5 * ms, now);
  EXPECT_GT(late.bytes_sent, 2000 - counters->checkpoints.size());
  EXPECT_EQ(late.overrun_ns, (static_cast<std::int64_t>(late.bytes_sent) - 5) * ms);
}

TEST(Readings, TypeLookupIsTakenOutOfTheOtherBytes) {
  const auto counters = std::make_unique<Counters>();
  counters->started_ns = counters->complete_ns = 1;
  counters->at_complete.bytes_sent[static_cast<std::size_t>(TrafficClass::other)] = 500;
  EXPECT_FALSE(read_result(*counters, expecting(1), 0, {}).has_bytes_sent_type_lookup());
  counters->tells_type_lookup = 1;
  counters->type_lookup_at_complete = 120;
  const v1::ParticipantResult result = read_result(*counters, expecting(1), 0, {});
  EXPECT_THAT((std::array{result.bytes_sent(), result.bytes_sent_other(), result.bytes_sent_type_lookup()}),
              ElementsAre(500, 380, 120));
}

TEST(Readings, OnASlowedClockTheShareOfCpuIsARateLikeTheOthers) {
  v1::ParticipantResult result;
  result.set_discovery_time_s(8);
  result.set_cpu_s(2);
  result.set_idle_cpu_percent(0.5);
  result.set_idle_bytes_sent_per_s(100);
  to_slowed_clock(4, result);
  EXPECT_THAT((std::array{result.discovery_time_s(), result.cpu_s(), result.idle_cpu_percent(),
                          result.idle_bytes_sent_per_s()}),
              ElementsAre(2, 2, 2, 400));
  EXPECT_FALSE(result.has_authentication_time_s());
}

}  // namespace
}  // namespace discobench

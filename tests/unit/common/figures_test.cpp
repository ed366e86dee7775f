#include "common/figures/figures.hpp"
#include "common/schema/keys.hpp"

#include <memory>

#include "common/figures/discovery_counts.hpp"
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
  v1::Totals totals;
  totals.set_cpu_ns(50 * ms);
  totals.set_bytes_sent(900);
  const v1::ParticipantResult waiting = read_result(*counters, expecting(2), 100 * ms, &totals);
  EXPECT_FALSE(waiting.complete() || waiting.has_discovery_time_s() || waiting.has_bytes_sent());
  EXPECT_DOUBLE_EQ(waiting.start_delay_s(), 0.01);

  counters->complete_ns = 350 * ms;
  counters->cpu_at_complete_ns = 25 * ms;
  counters->at_complete.bytes_sent[static_cast<std::size_t>(TrafficClass::spdp)] = 300;
  counters->at_complete.bytes_sent[static_cast<std::size_t>(TrafficClass::encrypted)] = 40;
  const v1::ParticipantResult done = read_result(*counters, expecting(2), 100 * ms, &totals);
  EXPECT_TRUE(done.complete());
  EXPECT_THAT((std::vector{done.discovery_time_s(), done.cpu_s(), done.cpu_s_total(), done.bytes_sent(),
                           done.bytes_sent_protected(), done.bytes_sent_total()}),
              ElementsAre(0.25, 0.02, 0.045, 340, 40, 900));
}

TEST(Readings, APhasesFiguresAreChangesBetweenItsSnapshotsOnTheSlowedClock) {
  v1::HostPlan plan;
  v1::Observation seen;
  v1::Report& report = *seen.add_hosts()->mutable_report();
  ASSERT_EQ(parse_json(R"({"slowdown": 4, "programs": [{}],
      "processes": [{"participants": [{"index": 3}, {"index": 4}]}],
      "phases": [{"name": "idling", "figures": "FIGURES_COSTS"}, {"name": "joining"}]})",
                       plan),
            "");
  ASSERT_EQ(parse_json(R"({"readings": {"phases": [
      {"end_ns": 3e9,
       "first": {"processes": {"3": {"at_ns": 1e9, "cpu_ns": 1e9, "bytes_sent": 100, "rss_bytes": 900}}},
       "last": {"processes": {"3": {"at_ns": 3e9, "cpu_ns": 101e7, "bytes_sent": 300, "rss_bytes": 800}}}},
      {"phase": 1, "start_ns": 4e9, "end_ns": 5e9,
       "first": {"processes": {"3": {"at_ns": 4e9, "cpu_ns": 2e9, "bytes_sent": 400}}},
       "last": {"processes": {"3": {"at_ns": 55e8, "cpu_ns": 25e8, "bytes_sent": 1000}}}}]}})",
                       report),
            "");
  const auto counters = std::make_unique<Counters>();
  counters->started_ns = 1;
  counters->complete_ns = 8000 * ms;
  for (const std::uint32_t index : {3, 4}) {
    auto& reading = (*report.mutable_readings()->mutable_participants())[index];
    for_each_word(*counters, [&](const Counter& word) { reading.add_counters(word); });
  }
  add_figures({&plan, 1}, seen);
  const v1::ParticipantResult& first = report.participants(0);
  EXPECT_THAT((std::array{first.discovery_time_s(), first.idle_cpu_percent(), first.idle_bytes_sent_per_s(),
                          first.idle_rss_growth_bytes(), first.incumbent_bytes_sent(),
                          first.incumbent_cpu_s(), report.totals_overrun_s()}),
              ElementsAre(2, 2, 400, -100, 600, 0.5, 0.5));
  // What the process used is not counted twice.
  const v1::ParticipantResult& sibling = report.participants(1);
  EXPECT_EQ(sibling.discovery_time_s(), 2);
  EXPECT_FALSE(sibling.has_cpu_s() || sibling.has_bytes_sent() || sibling.has_incumbent_bytes_sent());
}

}  // namespace
}  // namespace discobench

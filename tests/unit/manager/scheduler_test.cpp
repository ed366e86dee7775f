// The order of runs: the schedule, stop_after and the search.
#include "manager/run/scheduler.hpp"

#include <random>
#include <set>

#include "manager/run/schedule.hpp"
#include "monitor/analysis/search.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

using Curve = std::function<double(std::uint32_t size, const v1::Run& run)>;

/// Goes on from `runs` to the end, or until there are `most`.
std::vector<v1::Run> play(const v1::Campaign& campaign, const Curve& time_of, std::vector<v1::Run> runs = {},
                          std::size_t most = 5000) {
  const auto scheduler = make_scheduler(campaign);
  for (const v1::Run& run : runs) {
    scheduler->learn(run);
  }
  for (auto run = scheduler->next(); run && runs.size() < most; run = scheduler->next()) {
    const bool skipped = run->status() == v1::STATUS_SKIPPED;
    EXPECT_TRUE(skipped || scheduler->pending()[run->point()] > 0);
    runs.push_back(skipped ? *run : ended(*run, time_of(size_of(point_of(campaign, *run)), *run)));
    scheduler->learn(runs.back());
  }
  return runs;
}

std::vector<std::uint32_t> sizes_of(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  std::vector<std::uint32_t> sizes;
  for (const v1::Run& run : runs) {
    sizes.push_back(size_of(point_of(campaign, run)));
  }
  return sizes;
}

Limit limit_of(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, std::size_t series = 0) {
  return find_limit(series_of(campaign).at(series), runs, campaign.search());
}

Limit search(const v1::Campaign& campaign, const Curve& curve) {
  return limit_of(campaign, play(campaign, curve));
}

TEST(Schedule, RunsEveryPointOnceARoundInAnOrderThatTheSeedFixes) {
  const std::string yaml = "participants: {from: 2, to: 9}";
  const v1::Campaign campaign = record_of(yaml);
  const std::vector<v1::Run> schedule = make_schedule(campaign);
  ASSERT_EQ(schedule.size(), 24);
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  for (std::uint32_t i = 0; i < schedule.size(); ++i) {
    EXPECT_EQ(schedule[i].id(), i + 1);
    EXPECT_EQ(schedule[i].repetition(), (i / 8) + 1);
    seen.emplace(schedule[i].point(), schedule[i].repetition());
  }
  EXPECT_EQ(seen.size(), 24);
  EXPECT_EQ(sizes_of(campaign, schedule), sizes_of(campaign, make_schedule(record_of(yaml))));
  EXPECT_NE(sizes_of(campaign, schedule), sizes_of(campaign, make_schedule(record_of(yaml, {"seed=2"}))));
  EXPECT_EQ(make_schedule(record_of("cases: [{participants: 2, repetitions: 5}, {participants: 3}]")).size(),
            8);
}

TEST(Scheduler, TriesAnInvalidRunAgainUnderItsNumber) {
  for (const char* yaml : {"participants: [2, 3]", "search: {budget: 1, to: 9}"}) {
    const v1::Campaign campaign = record_of(yaml);
    const auto scheduler = make_scheduler(campaign);
    v1::Run run = *scheduler->next();
    run.set_status(v1::STATUS_INVALID);
    scheduler->learn(run);
    const v1::Run again = *scheduler->next();
    EXPECT_EQ(std::tuple(again.id(), again.point(), again.repetition(), again.attempt()),
              std::tuple(1U, run.point(), 1U, 2U));
    EXPECT_EQ(scheduler->runs_done(), 0);
  }
}

TEST(StopAfter, EndsOnlyTheSeriesThatFailsAndSkipsItsRest) {
  const v1::Campaign campaign = record_of("participants: [40, 10, 30, 20]\nloss: [0, 50]\nstop_after: 2");
  const auto lossy = [&](const v1::Run& run) { return point_of(campaign, run).settings().loss() > 0; };
  std::vector<v1::Run> runs = play(
      campaign, [&](std::uint32_t size, const v1::Run& run) { return lossy(run) && size >= 20 ? stall : 1; });
  ASSERT_EQ(runs.size(), 24);
  EXPECT_EQ(std::ranges::count(runs, v1::STATUS_COMPLETE, &v1::Run::status), 12 + 3);
  std::erase_if(runs, std::not_fn(lossy));
  EXPECT_THAT(sizes_of(campaign, runs), ElementsAre(10, 10, 10, 20, 20, 20, 30, 30, 30, 40, 40, 40));
  EXPECT_EQ(runs[4].status(), v1::STATUS_INCOMPLETE);
  for (const v1::Run& run : std::span(runs).subspan(5)) {
    EXPECT_EQ(run.reason(), "`stop_after` ended the series at participants=20, after 2 incomplete runs");
  }
}

TEST(Search, PutsTheLimitOfRtisTableBetween425And450) {
  // Seconds without security on 7 hosts, from RTI's published discovery benchmark of Connext 6.1.1.
  const std::map<std::uint32_t, double> published{{50, 2.276},   {100, 2.35},   {200, 4.452},  {375, 7.556},
                                                  {400, 9.591},  {425, 9.936},  {450, 10.186}, {475, 10.492},
                                                  {500, 10.743}, {600, 11.849}, {800, 15.87}};
  const v1::Campaign campaign =
      record_of("search: {budget: 10s, from: 50, to: 3000, step: 25}\nrepetitions: 1");
  const auto runs = play(campaign, [&](std::uint32_t size, const v1::Run&) { return published.at(size); });
  EXPECT_THAT(sizes_of(campaign, runs), ElementsAre(50, 100, 200, 400, 800, 600, 500, 450, 425, 375, 475));
  const Limit limit = limit_of(campaign, runs);
  EXPECT_EQ(limit.holds_up_to->size, 425);
  EXPECT_EQ(limit.smallest_failing->size, 450);
  EXPECT_THAT(limit.remarks, IsEmpty());
}

TEST(Search, ASizeHoldsOnlyInEveryRepetitionAndFailsAtOnce) {
  const v1::Campaign campaign = record_of("search: {budget: 1s, to: 20}");
  const auto runs = play(campaign, [](std::uint32_t size, const v1::Run& run) {
    return size > 9 ? stall : size == 9 && run.repetition() == 3 ? 1.001 : 1;
  });
  EXPECT_EQ(limit_of(campaign, runs).holds_up_to->size, 8);
  EXPECT_EQ(std::ranges::count(sizes_of(campaign, runs), 8), 3);
  EXPECT_EQ(std::ranges::count(sizes_of(campaign, runs), 10), 1);
}

TEST(Search, AModelledSizeThatSometimesCollapsesIsUndecided) {
  const v1::Campaign campaign = record_of("search: {budget: 1s, to: 20}\nwifi: ac");
  const auto runs = play(campaign, [](std::uint32_t size, const v1::Run& run) {
    return size > 9 || (size == 9 && run.repetition() == 1) ? stall : 0.5;
  });
  const Limit limit = limit_of(campaign, runs);
  EXPECT_EQ(std::pair(limit.holds_up_to->size, limit.smallest_failing->size), std::pair(8U, 10U));
  EXPECT_THAT(
      limit.remarks,
      testing::Contains("9 is undecided: 2 of 3 runs within the limits, and its spread is 500 ms to never"));
  EXPECT_EQ(std::ranges::count(sizes_of(campaign, runs), 10), 3);
  EXPECT_EQ(std::ranges::count(sizes_of(campaign, runs), 11), 1);
}

TEST(Search, SaysWhenTheCurveIsNotMonotonic) {
  const Limit limit =
      search(record_of("search: {budget: 1s, to: 100}"),
             [](std::uint32_t size, const v1::Run&) { return size > 40 || size == 38 ? 2 : 1; });
  EXPECT_EQ(limit.holds_up_to->size, 37);
  EXPECT_EQ(limit.largest_holding->size, 40);
  EXPECT_THAT(limit.remarks, ElementsAre(HasSubstr("not monotonic: 38 fails, yet 40 holds")));
}

TEST(Search, SaysWhenTheLimitIsOutsideWhatItCouldTry) {
  v1::Campaign campaign = record_of("search: {budget: 1s, to: 100, step: 10}");
  const Curve fast = [](std::uint32_t, const v1::Run&) { return 1; };
  EXPECT_THAT(search(campaign, fast).remarks, ElementsAre(HasSubstr("past the range")));
  EXPECT_THAT(search(campaign, [](std::uint32_t, const v1::Run&) { return stall; }).remarks,
              ElementsAre("the smallest size fails"));
  EXPECT_THAT(limit_of(campaign, play(campaign, fast, {}, 4)).remarks,
              ElementsAre("the search has not ended"));
  campaign.mutable_points(8)->set_skipped("a ceiling");
  campaign.mutable_points(9)->set_skipped("a ceiling");
  EXPECT_EQ(search(campaign, fast).holds_up_to->size, 80);
  EXPECT_THAT(search(campaign, fast).remarks,
              ElementsAre("no size failed; 90 and more were skipped: a ceiling"));
}

TEST(Search, OnNoisyCurvesItEndsWithAdjacentSizesAndResumesToTheSameRuns) {
  const v1::Campaign campaign = record_of("search: {budget: 1s, to: 200}\nloss: [0, 5]\nrepetitions: 2");
  for (std::uint32_t seed = 1; seed <= 25; ++seed) {
    const Curve noisy = [&](std::uint32_t size, const v1::Run& run) {
      std::mt19937 random((seed * 10000) + (run.point() * 10) + run.repetition());
      return size / (20.0 + (5 * seed)) * (0.9 + (static_cast<double>(random() % 200) / 1000));
    };
    const auto runs = play(campaign, noisy);
    for (const std::size_t series : {0, 1}) {
      const Limit limit = limit_of(campaign, runs, series);
      ASSERT_TRUE(limit.finished);
      EXPECT_EQ(limit.holds_up_to->size + 1, limit.smallest_failing->size);
      EXPECT_NEAR(limit.holds_up_to->size / (20.0 + (5 * seed)), 1, 0.13);
      EXPECT_LT(limit.sizes_tried, 40);
    }
    EXPECT_EQ(sizes_of(campaign, play(campaign, noisy, play(campaign, noisy, {}, seed))),
              sizes_of(campaign, runs));
  }
}

TEST(Schedule, MoreRepetitionsAddEachMissingRunOnceAndLeaveAnEndedSeriesEnded) {
  const std::string yaml = "participants: [2, 4, 6]\nstop_after: 1\nrepetitions: 2";
  const Curve curve = [](std::uint32_t size, const v1::Run& /*run*/) { return size == 4 ? stall : 1; };
  const std::vector<v1::Run> before = play(record_of(yaml), curve);
  const v1::Campaign more = record_of(yaml, {"repetitions=3"});
  const std::vector<v1::Run> all = play(more, curve, before);
  EXPECT_THAT(sizes_of(more, all), ElementsAre(2, 2, 4, 4, 6, 6, 2, 4, 6));
  EXPECT_EQ(all[6].status(), v1::STATUS_COMPLETE);
  EXPECT_EQ(all[6].repetition(), 3);
  EXPECT_EQ(all[7].status(), v1::STATUS_SKIPPED);
}

}  // namespace
}  // namespace discobench

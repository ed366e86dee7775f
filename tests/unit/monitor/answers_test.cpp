// Growth, thresholds and comparisons. tests/system/test_compare.py holds the statistics against SciPy's.
#include "monitor/analysis/answers.hpp"

#include <random>

#include "common/schema/notice.hpp"
#include "monitor/analysis/growth.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/export/comparison_output.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

using Texts = std::vector<std::string>;
using Figures = std::vector<double>;

Texts texts(const Table& table, std::size_t row) {
  Texts all;
  std::ranges::transform(table.shown(), std::back_inserter(all),
                         [&](std::size_t place) { return table.words_at(row, place); });
  return all;
}

/// Eight figures within 1% of this one, the first few of them stalls.
Figures about(double figure, int stalls = 0) {
  Figures figures;
  for (int i = 0; i < 8; ++i) {
    figures.push_back(i < stalls ? stall : figure * (1 + (i * 0.001)));
  }
  return figures;
}

Texts verdicts(const Figures& before, const Figures& after, const Texts& margins = {},
               const std::string& yaml = "participants: 2") {
  const v1::Campaign campaign = record_of(yaml);
  const std::string metric = metrics(test_of(campaign)).front().name;
  const auto base_runs = runs_with({before}, metric);
  const auto next_runs = runs_with({after}, metric);
  const Side base(campaign, base_runs);
  const Side next(campaign, next_runs);
  Texts words;
  for (const Finding& finding :
       compare(base, next, nullptr, read_criteria(test_of(campaign), {metric, "stalls"}, margins)).findings) {
    words.push_back(word_for(finding.change) + (finding.looks_worse ? "!" : ""));
  }
  return words;
}

/// The ids of the pairs, and then the warnings.
Texts pairs_of(const v1::Campaign& before, const v1::Campaign& after) {
  const Side base(before, {});
  const Side next(after, {});
  const Pairing pairing = pair_points(base, next, nullptr);
  Texts found;
  for (const Pair& pair : pairing.pairs) {
    found.push_back(std::to_string(pair.base->point->id()) + "-" + std::to_string(pair.next->point->id()));
  }
  std::ranges::copy(texts_of(pairing.warnings), std::back_inserter(found));
  return found;
}

TEST(Growth, FitsEachSeriesOverTheSizesThatCompleted) {
  const v1::Campaign campaign = record_of("participants: [10, 20, 40, 80]\nslowdown: [1, 4]");
  const auto all = answers(campaign, runs_with({{1}, {4}, {16}, {stall}, {3}, {6}}));
  ASSERT_EQ(all.size(), 1);
  EXPECT_THAT(texts(all[0], 0),
              ElementsAre("slowdown=1", "10 to 40 participants", "2.00 +/- 0.00", "", "", "", "", "", ""));
  EXPECT_THAT(texts(all[0], 1),
              ElementsAre("slowdown=4 (emulated)", "10 to 20 participants", "1.00", "", "", "", "", "", ""));
  EXPECT_THAT(answers(campaign, {}), IsEmpty());
  EXPECT_FALSE(fit_power_law({{10, 0}, {20, 1}}));
  EXPECT_EQ(series_of(record_of("cases: [{participants: [2, 3]}, {participants: 4, timeout: 9}]")).size(), 1);
}

TEST(Growth, FiguresOnBothSidesOfACliffHaveNoExponent) {
  const v1::Campaign campaign =
      record_of("participants: [2, 3, 4, 5, 6]\nthresholds: {discovery_time_s_exponent: 9}");
  const auto runs = runs_with({{0.012}, {0.019}, {1.02}, {1.03}, {1.06}});
  EXPECT_EQ(answers(campaign, runs).at(0).words_at(0, 2), "no fit");
  EXPECT_EQ(check_thresholds(campaign, runs).at(0).verdict(), "missing");
  const auto noisy = runs_with({{2.4}, {2.5}, {4.8}, {4.2}, {6.5}});
  EXPECT_EQ(check_thresholds(campaign, noisy).at(0).verdict(), "met");
}

TEST(Growth, TheSystemsIsFittedOverTheSizesThatUseTheNetwork) {
  v1::Campaign campaign = record_of("participants: [2, 4, 6, 8, 10, 12]");
  auto runs = runs_with({{1}, {1}, {1}, {1}, {1}, {1}});
  for (v1::Run& run : runs) {
    const double hosts = run.point();
    campaign.mutable_points(static_cast<int>(run.point()) - 1)->mutable_settings()->set_hosts(run.point());
    set_figure(run, "bytes_sent", 5000);  // The median participant does not see what a few others send
    set_figure(run, "system_bytes_sent", 1e5 * hosts * hosts);
    set_figure(run, "network_bytes", 72 + (1.6e5 * hosts * (hosts - 1)));
  }
  EXPECT_THAT(texts(answers(campaign, runs).at(0), 0),
              ElementsAre("all points", "4 to 12 participants", testing::_,
                          testing::ContainsRegex("^-?0.00 "), "", "", "", "2.00 +/- 0.00", "2.46 +/- 0.06"));
}

TEST(Answers, ShowIdleCostsOnlyWhereTheyWereMeasured) {
  auto runs = runs_with({{1}, {1}});
  set_figure(runs[1], "idle_bytes_sent_per_s", 2048);
  set_figure(runs[1], "idle_cpu_percent", 0.25);
  set_figure(runs[1], "idle_rss_growth_bytes", -4096);
  const v1::Campaign campaign = record_of("participants: 2\nidle: [0, 5]");
  const auto all = answers(campaign, runs);
  ASSERT_EQ(all.size(), 1);
  ASSERT_EQ(all[0].rows.size(), 1);
  EXPECT_THAT(texts(all[0], 0), ElementsAre("idle=5s", "2.00 KiB/s", "", "", "", "0.25%", "-4.00 KiB"));
}

TEST(Answers, ShowTheLastJoinersTimeAndTheIncumbentsCost) {
  auto runs = runs_with({{1}});
  set_figure(runs[0], "joiner_discovery_time_s", 0.1);
  runs[0].mutable_metrics()->at("joiner_discovery_time_s").set_max(0.25);
  set_figure(runs[0], "incumbent_bytes_sent", 512);
  const v1::Campaign campaign = record_of("participants: 2\nlate_joiners: 2");
  EXPECT_THAT(texts(answers(campaign, runs).at(0), 0),
              ElementsAre("participants=2", "250 ms", "", "", "", "512 B", "", ""));
}

TEST(Thresholds, AMissingFigureIsNeverMet) {
  const v1::Campaign campaign =
      record_of("participants: [2, 3, 4, 5]\nthresholds: {discovery_time_s_max: 2s}");
  const auto checks = check_thresholds(campaign, runs_with({{2}, {2.0001}, {stall}}));
  Texts words;
  std::ranges::transform(checks, std::back_inserter(words), &Check::verdict);
  EXPECT_THAT(words, ElementsAre("met", "not met", "missing", "missing"));
  EXPECT_EQ(describe_figure(checks[1]), "2.0001");
}

TEST(Thresholds, NoneDecidesInsideAWideSpread) {
  const v1::Campaign campaign =
      record_of("participants: [2, 3, 4, 5, 6]\nthresholds: {discovery_time_s_max: 1s}");
  const auto runs = runs_with({{0.2, 0.2, 1.2}, {0.2, 0.2, stall}, {0.9, 0.9, 1.1}, {0.1, 0.8}, {1.1, 3}});
  Texts words;
  std::ranges::transform(check_thresholds(campaign, runs), std::back_inserter(words), &Check::verdict);
  EXPECT_THAT(words, ElementsAre("undecided", "undecided", "met", "met", "not met"));
  const Table sure = answers(campaign, runs).at(0);
  ASSERT_EQ(sure.rows.size(), 4);
  EXPECT_THAT(texts(sure, 0), ElementsAre("participants=2", "200 ms to 1.20 s", "3 of 3"));
  EXPECT_THAT(texts(sure, 1), ElementsAre("participants=3", "200 ms to never", "2 of 3"));
}

TEST(Thresholds, ModelledHandshakesMayFallOnTheOtherSideOfTheirTimer) {
  const auto verdicts_at = [](const Figures& times) {
    const v1::Campaign campaign = record_of(
        "participants: 2\nsecurity: secure-discovery\nhost_cores: 1\nthresholds: {discovery_time_s_max: 1s}");
    return check_thresholds(campaign, runs_with({times})).at(0).verdict();
  };
  EXPECT_EQ(verdicts_at({0.2, 0.21}), "undecided");
  EXPECT_EQ(verdicts_at({1.2, 1.21}), "undecided");
  EXPECT_EQ(verdicts_at({2.2, 2.21}), "not met");
}

TEST(Thresholds, InASearchTheyJudgeTheLimitAndTheSizesThatHold) {
  const v1::Campaign campaign = record_of(
      "search: {budget: 2, to: 4}\nrepetitions: 1\nloss: [0, 9]\n"
      "thresholds: {holds_up_to: {min: 3}, discovery_time_s_max: 1.5}");
  Texts words;
  for (const Check& check : check_thresholds(campaign, runs_with({{1}, {2}, {3}, {stall}}))) {
    words.push_back(check.subject + ": " + check.verdict());
  }
  EXPECT_THAT(words, ElementsAre("loss=0: met", "loss=9: missing", "participants=2 loss=0: met",
                                 "participants=3 loss=0: not met", "loss=9: missing"));
}

TEST(Compare, OnlyAnIntervalWhollyPastTheMarginIsAChange) {
  EXPECT_THAT(verdicts(about(1), about(1.07)), ElementsAre("worse", "same"));
  EXPECT_THAT(verdicts(about(1.07), about(1)), ElementsAre("better", "same"));
  EXPECT_THAT(verdicts(about(1), about(1.03)), ElementsAre("same", "same"));
  EXPECT_THAT(verdicts(about(1), about(1.052)), ElementsAre("inconclusive!", "same"));
  EXPECT_THAT(verdicts(about(1), about(1.07), {"time=10%", "1"}), ElementsAre("same", "same"));
  EXPECT_THAT(verdicts(Figures(8, 100), Figures(8, 105)), ElementsAre("same", "same"));
  EXPECT_THAT(verdicts({1, 1, 1}, {9, 9, 9}), ElementsAre("too few", "too few"));
  EXPECT_THAT(verdicts(about(1), {}), ElementsAre("too few", "too few"));
}

TEST(Compare, AnInconclusiveRowFailsOnlyIfItsEstimateIsARegressionPastTheMargin) {
  const v1::Campaign campaign = record_of("participants: 2");
  for (const auto& [level, status, result] : {std::tuple{0.9, ExitStatus::success, TestCase::Result::skipped},
                                              {1.03, ExitStatus::success, TestCase::Result::skipped},
                                              {1.1, ExitStatus::inconclusive, TestCase::Result::error}}) {
    Figures wide{0.7, 0.8, 0.9, 1, 1, 1.1, 1.2, 1.3};
    std::ranges::for_each(wide, [by = level](double& figure) { figure *= by; });
    const auto before = runs_with({Figures(8, 1)});
    const auto after = runs_with({wide});
    const Side base(campaign, before);
    const Side next(campaign, after);
    const Comparison comparison =
        compare(base, next, nullptr, read_criteria(v1::TEST_DISCOVERY, {"time"}, {}));
    EXPECT_EQ(comparison.findings.at(0).change, Change::inconclusive) << level;
    EXPECT_EQ(comparison.status(), status) << level;
    EXPECT_EQ(as_suite(comparison, "").cases.at(0).result, result) << level;
    EXPECT_THAT(markdown_summary(comparison, ""), HasSubstr("| inconclusive |")) << level;
  }
}

TEST(Compare, AStallIsInfinitelySlow) {
  EXPECT_THAT(verdicts(about(1), about(1, 8)), ElementsAre("worse", "worse"));
  EXPECT_THAT(verdicts(about(1, 8), about(1)), ElementsAre("better", "better"));
  EXPECT_THAT(verdicts(about(1), about(2, 3)), ElementsAre("worse", "inconclusive!"));
  EXPECT_THAT(verdicts(about(1), about(1, 3)), ElementsAre("too few", "inconclusive!"));
  EXPECT_THAT(verdicts(about(1, 3), about(1)), ElementsAre("inconclusive", "inconclusive"));
  EXPECT_THAT(verdicts(about(1, 8), about(1, 8)), ElementsAre("too few", "inconclusive"));
}

TEST(Compare, MoreThroughputIsBetterAndMoreLatencyWorse) {
  const std::string throughput = "test: throughput";
  EXPECT_THAT(verdicts(about(100), about(94), {}, throughput), ElementsAre("worse", "same"));
  EXPECT_THAT(verdicts(about(100), about(96), {}, throughput), ElementsAre("same", "same"));
  EXPECT_THAT(verdicts(about(100), about(110), {}, throughput), ElementsAre("better", "same"));
  EXPECT_THAT(verdicts(about(100), about(100, 8), {}, throughput), ElementsAre("worse", "worse"));
  EXPECT_THAT(verdicts(about(100, 8), about(100, 8), {}, throughput), ElementsAre("too few", "inconclusive"));
  EXPECT_THAT(verdicts(about(100), about(110), {}, "test: latency"), ElementsAre("worse", "same"));
}

TEST(Compare, EightRunsASideCarryThreeHundredComparisons) {
  EXPECT_EQ(runs_needed(comparison_alpha / 5), 5);
  EXPECT_EQ(runs_needed(comparison_alpha / 321), 8);
  EXPECT_EQ(runs_needed(comparison_alpha / 322), 9);
}

TEST(Compare, WantsMoreRunsUntilAPlainRegressionIsFoundOrRuledOut) {
  const v1::Campaign campaign = record_of("participants: 2");
  const auto wants_more = [&](const Figures& before, const Figures& after) {
    const auto base_runs = runs_with({before});
    const auto next_runs = runs_with({after});
    return compare({campaign, base_runs}, {campaign, next_runs}, nullptr,
                   read_criteria(v1::TEST_DISCOVERY, {"time", "stalls"}, {}))
        .wants_more_runs();
  };
  const Figures narrow{0.93, 0.95, 0.97, 0.99, 1.01, 1.03, 1.05, 1.07};
  const Figures wide{0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3, 1.4};
  EXPECT_FALSE(wants_more(about(1), about(1)));
  EXPECT_FALSE(wants_more(about(1), about(1.25)));
  EXPECT_FALSE(wants_more(narrow, narrow));
  EXPECT_TRUE(wants_more(narrow, about(1.07)));
  EXPECT_TRUE(wants_more(wide, wide));
  EXPECT_TRUE(wants_more({1, 1}, {1, 1}));
  EXPECT_TRUE(wants_more(about(1), about(1, 1)));
}

TEST(Compare, FalseAlarmsOnSeededRunsStayUnderFivePercentEvenWithoutAMargin) {
  const v1::Campaign campaign = record_of("participants: [10, 20, 30, 40]");
  const auto criteria = read_criteria(v1::TEST_DISCOVERY, {}, {"0"});
  std::mt19937 random(8);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const auto uniform = [&] { return (static_cast<double>(random()) + 1) / 4294967296.0; };
  const auto draw = [&](double stalls, double slowness) {
    auto runs = runs_with(std::vector(4, about(1)));
    for (v1::Run& run : runs) {
      // Heavy tails, a second mode for a lost announcement, and ties.
      run = ended(run, uniform() < stalls
                           ? stall
                           : slowness * ((1 / std::sqrt(uniform())) + (uniform() < 0.2 ? 5 : 0)));
      set_figure(run, "bytes_sent", uniform());
      set_figure(run, "bytes_received", -std::log(uniform()));
      set_figure(run, "rss_bytes", std::ceil(4 * uniform()));
    }
    return runs;
  };
  const auto alarms = [&](int trials, double stalls, double slowness) {
    int count = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const auto before = draw(stalls, 1);
      const auto after = draw(stalls, slowness);
      count +=
          compare({campaign, before}, {campaign, after}, nullptr, criteria).status() == ExitStatus::regression
              ? 1
              : 0;
    }
    RecordProperty("alarms_with_stalls_" + to_text(stalls) + "_slowness_" + to_text(slowness), count);
    return count;
  };
  for (const double stalls : {0.0, 0.1, 0.5}) {
    EXPECT_LT(alarms(1000, stalls, 1), 50) << stalls;
  }
  EXPECT_GT(alarms(100, 0, 10), 95);
}

TEST(Pairing, PairsOnTheAxesOfBothAndNamesAllElseThatDiffers) {
  EXPECT_THAT(pairs_of(record_of("participants: [2, 3]"),
                       record_of("participants: [4, 3]\nsecurity: rtps-sign\nseed: 5")),
              ElementsAre("2-2", "1 point only in the base: participants=2",
                          "1 point only in the new: participants=4",
                          "security differs: none in the base, rtps-sign in the new"));
  EXPECT_THAT(pairs_of(record_of("participants: 2\nloss: 5"), record_of("participants: 2\nloss: [0, 5]")),
              ElementsAre("1-2", "1 point only in the new: loss=0"));
  EXPECT_THAT(
      pairs_of(record_of("participants: 2"), record_of("participants: 2\nslowdown: 4")),
      ElementsAre(HasSubstr("only in the base"), "1 point only in the new: participants=2 slowdown=4"));
  v1::Campaign elsewhere = record_of("participants: 2");
  elsewhere.set_lab("slurm");
  add_notice(elsewhere, notice("uncoded", "a doubt"));
  EXPECT_THAT(pairs_of(record_of("participants: 2"), elsewhere),
              ElementsAre("1-1", HasSubstr("the labs differ"), "a doubt"));
}

TEST(Criteria, NamesAreMetricsColumnsOrShortWords) {
  Texts found;
  for (const Criterion& one :
       read_criteria(v1::TEST_DISCOVERY, {"Time,rss_bytes_max"}, {"cpu_s=20 %", "2"})) {
    found.push_back(one.column + " " + to_text(one.margin_percent));
  }
  EXPECT_THAT(found, ElementsAre("discovery_time_s_max 2", "rss_bytes_max 2", "cpu_s_median 20"));
  EXPECT_THAT(refusal_of([] { read_criteria(v1::TEST_DISCOVERY, {}, {"memroy=5"}); }),
              HasSubstr("did you mean 'memory'"));
  EXPECT_THAT(refusal_of([] { read_criteria(v1::TEST_LATENCY, {}, {"-5"}); }), HasSubstr("negative"));
}

}  // namespace
}  // namespace discobench

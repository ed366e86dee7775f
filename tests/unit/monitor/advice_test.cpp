// The race between cures and the decision, on times that are given.
#include <cmath>
#include <numeric>

#include "common/text.hpp"
#include "monitor/analysis/advice/decision.hpp"
#include "monitor/analysis/advice/race.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

/// Advice for 25 robots, in which a run costs a second for each robot.
struct Trials {
  using Law = std::function<double(double robots, std::uint32_t repetition)>;

  explicit Trials(Law today) {
    campaign.add_axes("case");
    campaign.add_axes("robots");
    campaign.add_forecast(25);
    std::ranges::copy(ladder_to(25, 3),
                      RepeatedFieldBackInserter(campaign.mutable_advice()->mutable_sizes()));
    add("today", "", std::move(today));
  }

  v1::Advice::Cure& add(const std::string& name, const std::string& family, Law law) {
    laws[name] = std::move(law);
    v1::Advice::Cure& cure = *campaign.mutable_advice()->add_cures();
    cure.set_name(name);
    cure.set_family(family);
    return cure;
  }

  void run(const Heat& heat) {
    auto point = std::ranges::find_if(campaign.points(), [&](const v1::Point& one) {
      return one.settings().case_() == heat.cure && size_of(one) == heat.size;
    });
    if (point == campaign.points().end()) {
      v1::Point& added = *campaign.add_points();
      added.set_id(campaign.points_size());
      added.mutable_settings()->set_case_(heat.cure);
      added.mutable_settings()->set_robots(heat.size);
      added.mutable_settings()->set_power_on(heat.cure.find("staggered") == std::string::npos ? 0 : 48);
      added.mutable_settings()->set_timeout(std::min(120.0, heat.patience_s));
      point = campaign.points().end() - 1;
    }
    v1::Run next;
    next.set_point(point->id());
    next.set_wall_time_s(heat.size);
    const auto earlier = static_cast<std::uint32_t>(std::ranges::count(runs, point->id(), &v1::Run::point));
    runs.push_back(ended(next, laws.at(heat.cure)(heat.size, earlier)));
    set_figure(runs.back(), "network_bytes", laws.at(heat.cure)(heat.size, 0));
  }

  /// To its end. Gives the decision's sentences.
  std::string play(double time_s = 1e6) {
    campaign.mutable_advice()->set_time_s(time_s);
    const CostOf cost_of = [](const std::string& /*cure*/, std::uint32_t size) { return size; };
    for (auto move = next_move(campaign, runs, cost_of, time_s - spent_s()); move.index() != 0;
         move = next_move(campaign, runs, cost_of, time_s - spent_s())) {
      if (const auto* parts = std::get_if<Combination>(&move)) {
        const auto both = [*this, parts = *parts](double n, std::uint32_t k) {
          return laws.at(parts[0])(n, k) * laws.at(parts[1])(n, k) / laws.at("today")(n, k);
        };
        add(join(*parts, " + "), "layout size", both).mutable_parts()->Assign(parts->begin(), parts->end());
      } else {
        run(std::get<Heat>(move));
      }
    }
    std::string text;
    for (const auto& sentence : decide(campaign, runs).sentences) {
      text += sentence.first + "\n";
    }
    return text;
  }

  [[nodiscard]] double spent_s() const {
    return std::accumulate(runs.begin(), runs.end(), 0.0,
                           [](double sum, const v1::Run& one) { return sum + one.wall_time_s(); });
  }

  [[nodiscard]] std::vector<std::uint32_t> sizes_of(const std::string& cure) const {
    std::vector<std::uint32_t> sizes;
    for (const v1::Run& one : runs) {
      sizes.insert(sizes.end(), point_of(campaign, one).settings().case_() == cure ? 1 : 0,
                   size_of(point_of(campaign, one)));
    }
    return sizes;
  }

  v1::Campaign campaign;
  std::vector<v1::Run> runs;
  std::map<std::string, Law> laws;
};

Trials::Law growing(double at_one, double exponent) {
  return [=](double robots, std::uint32_t repetition) {
    return at_one * std::pow(robots, exponent) * (1 + (0.01 * repetition));
  };
}

TEST(Advice, TheLadderEndsAtTheSizeThatIsAskedAbout) {
  EXPECT_THAT(ladder_to(25, 3), ElementsAre(4, 6, 10, 16, 25));
  EXPECT_THAT(ladder_to(4, 3), ElementsAre(3, 4));
  EXPECT_THAT(ladder_to(1, 3), ElementsAre(1));
}

TEST(Advice, AStaggeredStartMustSaveMoreThanItDelays) {
  for (const auto& [today_s, verdict] :
       {std::pair{20, "does not decide for any change"}, {100, "Recommended: staggered. It takes 49.0 s"}}) {
    Trials trials(growing(today_s / 25.0, 1));
    trials.add("staggered", "start", growing(1, 0));
    EXPECT_THAT(trials.play(), HasSubstr(verdict));
  }
}

TEST(Advice, ASystemThatLooksFineWhenSmallIsRunAtItsSizeBeforeAnyCombination) {
  Trials trials(growing(0.01, 2));
  trials.add("server", "layout", growing(0.001, 1));
  trials.add("fewer", "size", growing(0.002, 2));
  EXPECT_THAT(trials.play(220), HasSubstr("the system as it is takes 6.25 s"));
}

TEST(Advice, TheLeaderAndTheSystemAsItIsAreRepeatedBeforeTheirRivals) {
  Trials trials(growing(0.2, 1));
  trials.add("best", "size", growing(0.12, 1));
  trials.add("no help", "size", growing(0.21, 1));
  trials.play();
  std::vector<std::string> order;
  for (const v1::Run& run : trials.runs) {
    const v1::Point& point = point_of(trials.campaign, run);
    order.insert(order.end(), size_of(point) == 25 ? 1 : 0, point.settings().case_());
  }
  order.resize(5);
  EXPECT_THAT(order, testing::UnorderedElementsAre("best", "today", "no help", "best", "today"));
}

TEST(Advice, AStallWithinAShortenedTimeoutGivesOnlyABound) {
  Trials trials(growing(0.1, 1));
  trials.add("stuck", "layout", growing(infinity, 0));
  trials.play();
  EXPECT_EQ(entrants_of(trials.campaign, trials.runs).at(1).bound_s(), 15);
}

TEST(Advice, AnIntervalIsWideWithFewRunsAndLeavesOutliersOffWithMany) {
  const auto ends = [](const std::vector<double>& times) {
    return std::pair(interval_of(times).low, interval_of(times).high);
  };
  EXPECT_EQ(ends({2}), std::pair(1.0, 4.0));
  EXPECT_EQ(ends({1, 2, 3, 4, 9}), std::pair(1.0, 9.0));
  EXPECT_EQ(ends({1, 2, 3, 4, 5, 6, 9}), std::pair(1.0, 9.0));
  EXPECT_EQ(ends({1, 2, 3, 4, 5, 6, 7, 9}), std::pair(2.0, 7.0));
  EXPECT_EQ(ends({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), std::pair(3.0, 9.0));
  EXPECT_EQ(ends({1, 2, 3, 4, 5, 6, 7, stall}).second, stall);
}

TEST(Advice, ACureThatIsSlowestAtFirstAndFastestInTheEndWinsAndALoserStopsEarly) {
  Trials trials(growing(0.003, 3));
  trials.add("server", "layout", growing(1, 0.1));
  trials.add("worse", "layout", growing(0.05, 3));
  EXPECT_THAT(trials.play(), HasSubstr("Recommended: server. It takes 1.41 s (1.38 s to 1.43 s; 5 runs)."));
  EXPECT_THAT(trials.sizes_of("worse"), ElementsAre(4, 4));
  EXPECT_THAT(trials.sizes_of("today"), testing::Contains(25).Times(1));
}

TEST(Advice, ACureWhoseLoadGrowsFastIsDroppedBeforeItCollapses) {
  Trials trials(growing(0.01, 3));
  trials.add("linear", "layout", growing(0.5, 1));
  trials.add("cubic", "layout", growing(0.02, 3));
  EXPECT_THAT(trials.play(),
              AllOf(HasSubstr("Recommended: linear."), testing::Not(HasSubstr("Not ruled out"))));
  EXPECT_EQ(trials.sizes_of("cubic").back(), 6);  // At 4.3 s, where the leader takes 12.5 s
}

TEST(Advice, OneRunThatWaitedForATimerDoesNotPutTheBestOut) {
  Trials trials(growing(0.01, 3));
  trials.add("steady", "layout", growing(0.4, 0));
  trials.add("unlucky", "layout", [](double robots, std::uint32_t repetition) {
    return robots == 4 && repetition == 0 ? 1.1 : 0.1;
  });
  EXPECT_THAT(trials.play(), HasSubstr("Recommended: unlucky."));
}

TEST(Advice, CloseCuresGetMoreRunsAndAreNamedAsTied) {
  Trials trials(growing(0.01, 3));
  trials.add("one", "layout", [](double, std::uint32_t repetition) { return repetition % 3 == 0 ? 2 : 1; });
  trials.add("other", "layout", growing(1.3, 0));
  EXPECT_THAT(trials.play(), testing::AllOf(HasSubstr("Recommended: one."),
                                            HasSubstr("As fast, within the intervals: other.")));
  EXPECT_THAT(trials.sizes_of("other"), testing::Contains(25).Times(11));
}

TEST(Advice, CuresOfTwoFamiliesAreTriedTogether) {
  Trials trials(growing(0.01, 3));
  trials.add("server", "layout", growing(0.01, 2));
  trials.add("hub", "layout", growing(0.02, 2));
  trials.add("composed", "size", growing(0.004, 3));
  EXPECT_THAT(trials.play(), HasSubstr("Recommended: server + composed."));
  EXPECT_EQ(trials.campaign.advice().cures_size(), 5);
}

TEST(Advice, ACureThatCutsMatchesNeverWinsUnsaid) {
  Trials trials(growing(0.01, 3));
  trials.add("whole", "layout", growing(1, 0.5));
  trials.add("blind", "layout", growing(1, 0)).set_matches_cut(540);
  v1::Advice::Cure& apart = trials.add("apart", "layout", growing(0.1, 0));
  apart.set_matches_cut(600);
  apart.set_own_matches_cut(60);
  EXPECT_THAT(trials.play(),
              testing::AllOf(HasSubstr("Recommended: blind."),
                             HasSubstr("It cuts 540 matches of ROS 2's own topics."),
                             HasSubstr("The fastest that cuts no further match is whole, which takes 5.10 s"),
                             HasSubstr("Faster, but it cuts 60 matches of your own topics: apart")));
}

TEST(Advice, ACureThatSometimesStallsOrMissesAThresholdDoesNotWin) {
  Trials trials([](double robots, std::uint32_t) { return robots < 10 ? 1 : stall; });
  trials.add("flaky", "layout", [](double robots, std::uint32_t repetition) {
    return robots == 25 && repetition == 2 ? stall : 0.1;
  });
  trials.add("sound", "layout", growing(2, 0));
  EXPECT_THAT(trials.play(),
              testing::AllOf(HasSubstr("the system as it is does not complete (1 of 1 run incomplete at 10"),
                             HasSubstr("Recommended: sound.")));
  v1::Threshold& limit = *trials.campaign.add_thresholds();
  limit.set_column("discovery_time_s_max");
  limit.set_max(1);
  EXPECT_THAT(trials.play(),
              testing::AllOf(HasSubstr("does not decide"),
                             HasSubstr("misses your threshold on discovery_time_s_max: sound")));
}

TEST(Advice, WithoutAClearGainTheEvidenceDoesNotDecide) {
  Trials trials(growing(1, 0));
  trials.add("alike", "layout", growing(0.97, 0));
  EXPECT_THAT(trials.play(), testing::AllOf(HasSubstr("The evidence does not decide"),
                                            testing::Not(HasSubstr("Recommended"))));
}

TEST(Advice, ShortOfTimeItForecastsSaysSoAndGoesOnFromThere) {
  Trials trials(growing(0.01, 3));
  trials.add("server", "layout", growing(0.1, 1));
  EXPECT_THAT(trials.play(90),
              HasSubstr("Recommended: server. It takes 2.50 s (1.76 s to 4.29 s; forecast from 4 to 10)."));
  EXPECT_LE(trials.spent_s(), 90);
  const Table table = cures_table(trials.campaign, decide(trials.campaign, trials.runs));
  EXPECT_EQ(std::pair(table.at(0, "basis"), table.at(0, "time_s")),
            std::pair(Value(std::string("forecast")), Value{}));
  EXPECT_THAT(trials.play(1000),
              HasSubstr("Recommended: server. It takes 2.55 s (2.50 s to 2.60 s; 5 runs)."));
}

}  // namespace
}  // namespace discobench

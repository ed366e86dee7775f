#include "monitor/view/opening.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

std::string opening_of(const std::string& yaml, const std::vector<v1::Run>& runs) {
  const v1::Campaign campaign = record_of(yaml);
  const ViewOptions options;
  v1::View view;
  add_opening({campaign, runs, options}, view);
  std::string text;
  for (const v1::View::Sentence& sentence : view.opening()) {
    text += sentence.text() + "\n";
  }
  return text;
}

TEST(Opening, NamesTheBestAndSaysWhenThatMayBeChance) {
  const std::string yaml = "participants: 4\nmiddleware: [a, b, c]";
  EXPECT_THAT(opening_of(yaml, runs_with({{3, 3, 3}, {1, 1, 1}, {2, 2, 2}})),
              HasSubstr("With 4 participants, the best discovery time was 1.00 s, for b. The worst was 3.00 "
                        "s, for a. A discovery time here is that of the last participant: the maximum"));
  EXPECT_THAT(opening_of(yaml, runs_with({{3, 3, 3}, {1, 1, 2.5}, {2, 2, 2}})),
              HasSubstr("overlap with those of c"));
  EXPECT_THAT(opening_of(yaml, runs_with({{3}, {1}, {2}})), HasSubstr("One run is too few"));
}

TEST(Axes, ALoneFleetIsNamedByItsRobots) {
  v1::Campaign campaign = record_of("participants: 6");
  EXPECT_EQ(describe(campaign.points(0).settings(), axes_of(campaign)), "participants=6");
  campaign.mutable_points(0)->mutable_settings()->set_robots(2);
  EXPECT_EQ(describe(campaign.points(0).settings(), axes_of(campaign)), "robots=2");
}

TEST(Opening, AStalledPointIsTheWorstAtAnySize) {
  const std::string yaml = "middleware: [a, b, c]\nparticipants: [4, 8]\nrepetitions: 1";
  EXPECT_THAT(opening_of(yaml, runs_with({{1}, {2}, {1}, {3}, {1}, {stall}})),
              HasSubstr("With 8 participants, the best discovery time was 2.00 s, for a. The worst did not "
                        "complete: c · participants 8 (0 of 1 run complete)."));
  EXPECT_THAT(opening_of(yaml, runs_with({{1}, {2}, {1}, {3}, {stall}})),
              HasSubstr("for a. That leaves out 1 point without a result. The worst did not complete: c · "
                        "participants 4 (0 of 1 run complete)."));
  EXPECT_THAT(opening_of("participants: 4", runs_with({{1, stall, 1}})),
              HasSubstr("the discovery time was 1.00 s (2 of 3 runs complete)."));
}

void add_step(v1::Run& run, double recovery_s) {
  v1::StepResult& step = *run.add_steps();
  step.set_line(run.steps_size());
  step.set_recovered(std::isfinite(recovery_s));
  if (step.recovered()) {
    step.set_recovery_time_s(recovery_s);
    set_figure(run, "recovery_time_s", recovery_s);
  }
}

TEST(Opening, RanksByRecoveryAndOnlyWithinAScenario) {
  const std::string yaml =
      "participants: 4\nmiddleware: [a, b]\nrepetitions: 1\n"
      "scenarios: {cut: [{outage: 1, for: 2s}], kill: [{crash: 1, for: 1s}]}";
  const v1::Campaign campaign = record_of(yaml);
  std::vector<v1::Run> runs = runs_with({{1}, {1}, {1}, {1}});
  for (v1::Run& run : runs) {
    const v1::Settings& settings = point_of(campaign, run).settings();
    const bool is_a = settings.middleware() == "a";
    set_figure(run, "discovery_time_s", is_a ? 1 : 2);
    add_step(run, (is_a ? 5 : 3) + (settings.scenario() == "cut" ? 10 : 0));
  }
  EXPECT_THAT(
      opening_of(yaml, runs),
      AllOf(
          HasSubstr("scenario cut, the best recovery time was 13.0 s, for b. The worst was 15.0 s, for a."),
          HasSubstr("scenario kill, the best recovery time was 3.00 s, for b. The worst was 5.00 s, for a."),
          testing::Not(HasSubstr("discovery time"))));
}

TEST(Opening, NamesAStepThatDidNotRecover) {
  std::vector<v1::Run> runs = runs_with({{stall}});
  add_step(runs[0], 0.5);
  add_step(runs[0], stall);
  EXPECT_THAT(
      opening_of("participants: 4\nscenarios: {s: [{leave: 1, for: 1s}, {outage: 2, for: 9s}]}", runs),
      HasSubstr("Did not recover: outage 2 for 9s, at participants 4, in 1 run.\n"));
}

TEST(Opening, RanksNoRateThatTheSenderSet) {
  // 1,000 samples of 1,000 bytes are 8 Mbit.
  const std::string paced = "test: throughput\nsample_size: 1000\nburst_interval: 1ms\n";
  const std::string bursts = opening_of(paced + "burst: [1, 10]", runs_with({{8}, {80}}, "mbit_per_s"));
  EXPECT_THAT(bursts,
              HasSubstr("the sender's pace was the limit, so it ranks nothing: 80 Mbit/s, for burst 10."));
  EXPECT_THAT(bursts, testing::Not(testing::ContainsRegex("best|worst")));
  EXPECT_THAT(
      opening_of(paced + "burst: 10\nmiddleware: [a, b, c]", runs_with({{80}, {20}, {30}}, "mbit_per_s")),
      HasSubstr("80 Mbit/s, for a. Of the others, the best throughput was 30 Mbit/s, for c. The worst was "
                "20 Mbit/s, for b."));
}

TEST(Opening, RanksNoTimeThatTheStaggerSet) {
  EXPECT_THAT(
      opening_of("participants: 4\nstagger: [0, 1s]", runs_with({{0.1}, {3.1}})),
      AllOf(HasSubstr("and stagger 1 s, the discovery time was 3.10 s"), testing::Not(HasSubstr("best"))));
}

TEST(Opening, TheBestThroughputIsTheHighest) {
  EXPECT_THAT(
      opening_of("test: throughput\nmiddleware: [a, b]", runs_with({{100, 100}, {900, 900}}, "mbit_per_s")),
      HasSubstr("the best throughput was 900 Mbit/s, for b"));
}

TEST(Opening, NeverRanksOneClockAgainstAnother) {
  EXPECT_THAT(opening_of("participants: 4\nslowdown: [1, 10]", runs_with({{2}, {1}})),
              AllOf(HasSubstr("slowdown 1, the discovery time was 2.00 s"),
                    HasSubstr("on the slowed clock, the discovery time was 1.00 s")));
}

}  // namespace
}  // namespace discobench

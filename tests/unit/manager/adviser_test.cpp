// Which cures apply, the estimates of runs, and the user's addresses.
#include "manager/advice/adviser.hpp"

#include "manager/advice/cures.hpp"
#include "manager/campaign/campaign.hpp"
#include "manager/config/addresses.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/manager/resolving.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

struct Advising : Resolving {
  Advising() : Resolving(12) {
    answer.mutable_in_force()->set_discovery(v1::DISCOVERY_MULTICAST);
    answer.mutable_in_force()->set_announcement_period(3);
    answer.mutable_in_force()->set_lease(20);
  }

  [[nodiscard]] Adviser advise(const std::string& yaml, const std::vector<std::string>& without = {}) const {
    const Resolver as_it_is = [&](const std::string& /*testapp*/, const v1::Configuration& configuration) {
      v1::Resolution resolution = answer;
      resolution.mutable_in_force()->MergeFrom(configuration.tuning());
      return resolution;
    };
    Question question = question_in(read_campaign(yaml, folder.path() / "c.yaml", {}));
    question.without = without;
    return {question,
            [=, this](const PointRequest& one) {
              return resolve_campaign(complete_requests({one}, true), hosts, as_it_is);
            },
            600};
  }

  [[nodiscard]] std::map<std::string, v1::Advice::Cure> cures(const std::string& yaml) const {
    Adviser adviser = advise(yaml);
    std::map<std::string, v1::Advice::Cure> all;
    for (const v1::Advice::Cure& cure : adviser.campaign().record.advice().cures()) {
      all[cure.name()] = cure;
    }
    return all;
  }
};

TEST(Adviser, OffersWhatAppliesAndSaysWhyItLeavesACureOut) {
  const Advising lab;
  auto fleet = lab.cures("topology: robot.json\nrobots: [4, 8]\ngroups: {desk: {participants: 1, hosts: 1}}");
  EXPECT_EQ(fleet.at("a server").keys(), "discovery=server servers_on=desk");
  EXPECT_EQ(fleet.at("a staggered power-on").keys(), "power_on=14s");
  EXPECT_EQ(fleet.at("a server").matches_cut(), 0);
  EXPECT_GT(fleet.at("a hub").matches_cut(), 0);
  EXPECT_EQ(fleet.at("a hub").own_matches_cut(), 0);
  EXPECT_THAT(fleet.at("Cyclone DDS").left_out(), HasSubstr("cyclonedds"));
  EXPECT_GT(lab.cures("topology: robot.json\nrobots: 8\nrobot_topics: shared").at("a hub").own_matches_cut(),
            0);
  auto plain = lab.cures("participants: 20\ndiscovery: server");
  EXPECT_EQ(plain.at("a server").left_out(), "it is the same system as 'today'");
  EXPECT_FALSE(plain.contains("a staggered power-on") || plain.contains("no parameter services"));
}

TEST(Adviser, LeavesOutWhatTheUserRulesOut) {
  const Advising lab;
  Adviser adviser = lab.advise("participants: 20", {"a hub", "a staggered power-on"});
  EXPECT_EQ(ruled_out_in(adviser.campaign().record.advice()), std::vector<std::string>{"a hub"});
  EXPECT_THAT(refusal_of([&] { std::ignore = lab.advise("participants: 20", {"Zeno"}); }),
              HasSubstr("did you mean 'Zenoh'"));
}

TEST(Adviser, AnotherDdsStartsFromItsOwnDefaultsAndNotFromTheBenchmarksProfile) {
  const Advising lab;
  PointRequest request =
      read_campaign("participants: 20\nqos: benchmark\nlease: 9s", lab.folder.path() / "c.yaml", {}).front();
  apply_cure(*std::ranges::find(cure_kinds(), "Cyclone DDS", &CureKind::name), 20, request);
  EXPECT_EQ(request.settings.qos(), "default");
  EXPECT_FALSE(request.settings.has_lease());
}

TEST(Adviser, RanksTheCampaignsFurtherCasesAndRefusesAnyOtherSweep) {
  const Advising lab;
  auto all = lab.cures("participants: 20\ncases: [{case: now}, {lease: 90s}]");
  EXPECT_EQ(all.at("case 2").keys(), "lease=90s");
  EXPECT_TRUE(all.contains("now"));
  EXPECT_THAT(refusal_of([&] { std::ignore = lab.advise("participants: 20\nloss: [0, 5]"); }),
              HasSubstr("loss: this key has several values"));
  EXPECT_THAT(refusal_of([&] { std::ignore = lab.advise("search: {budget: 1s, to: 9}"); }),
              HasSubstr("answers for one size"));
  EXPECT_THAT(refusal_of([&] { std::ignore = lab.advise("test: latency"); }), HasSubstr("cures discovery"));
}

TEST(Adviser, ResumesToTheSamePointsAndNextRun) {
  const Advising lab;
  const std::string yaml = "topology: robot.json\nrobots: 8";
  Adviser first = lab.advise(yaml);
  std::vector<v1::Run> runs;
  const auto run_the_last = [&](const v1::Campaign& record) {
    for (const v1::Point& point : record.points()) {
      if (std::cmp_less(std::ranges::count(runs, point.id(), &v1::Run::point),
                        point.settings().repetitions())) {
        v1::Run& run = runs.emplace_back(
            runs_with({{point.settings().participants() / (has_servers(point.settings()) ? 9.0 : 1.0)}})[0]);
        run.set_point(point.id());
        run.set_wall_time_s(1);
      }
    }
  };
  for (run_the_last(first.campaign().record);
       first.advance(runs, 500) && first.campaign().record.advice().cures().rbegin()->parts().empty();) {
    run_the_last(first.campaign().record);
  }
  run_the_last(first.campaign().record);
  Adviser second = lab.advise(yaml);
  second.recall(first.campaign().record);
  ASSERT_TRUE(first.advance(runs, 500) && second.advance(runs, 500));
  EXPECT_EQ(
      second.campaign().record.DebugString().substr(second.campaign().record.DebugString().find("points {")),
      first.campaign().record.DebugString().substr(first.campaign().record.DebugString().find("points {")));
  EXPECT_THAT(
      refusal_of([&] { lab.advise("topology: robot.json\nrobots: 9").recall(first.campaign().record); }),
      HasSubstr("begun for a size of 8"));
}

TEST(Estimate, CountsWaitsAtTheirClocksPaceAndScalesOnlyTheWork) {
  const ResolvedCampaign campaign =
      Resolving().resolve("participants: [10, 40]\nidle: 100s\ncases: [{}, {host_cores: 1}, {slowdown: 3}]");
  Outlook outlook(campaign);
  const auto seconds = [&](std::uint32_t point) { return outlook.remaining({{point, 1}}).count(); };
  EXPECT_NEAR(seconds(1), 100.4, 0.2);
  EXPECT_LT(seconds(3), 3);
  EXPECT_NEAR(seconds(5), 301, 1);
  const double work_s = seconds(2) - 100;
  v1::Run run = runs_with({{1}})[0];
  run.set_wall_time_s(100 + (3 * (seconds(1) - 100)));
  outlook.learn(run);
  EXPECT_NEAR(seconds(1), run.wall_time_s(), 1e-9);
  EXPECT_NEAR(seconds(2), 100 + (3 * work_s), 1e-9);
}

TEST(Estimate, ARunEndsAtItsTimeoutAndMemoryFollowsWhatWasSeen) {
  Estimator estimator;
  const Demand demand{
      .series = "a", .size = 10, .work_s = 500, .most_work_s = 60, .memory_bytes = 100, .processes = 10};
  EXPECT_EQ(estimator.seconds(demand), 60);
  v1::Run run = runs_with({{1}})[0];
  set_figure(run, "pss_bytes", 25);
  estimator.learn(demand, run);
  EXPECT_EQ(estimator.memory_bytes({.series = "a", .memory_bytes = 400}), 1000);
}

TEST(Addresses, AreNumbersOrNamesWithAPortAndNothingElse) {
  EXPECT_THAT(read_addresses({"Server=10.0.0.5:99, base.example", "server=b2"}, false).at("server"),
              ElementsAre(UserAddress{"10.0.0.5", 99}, UserAddress{"base.example"}, UserAddress{"b2"}));
  EXPECT_THAT(read_addresses({"hub=[fd00::5]:7", "hub=fd00::6"}, true).at("hub"),
              ElementsAre(UserAddress{"fd00::5", 7}, UserAddress{"fd00::6"}));
  for (const char* slip : {"server", "server=", "server=10.0.0.256", "server=a:0", "server=a:70000",
                           "server=a:1x", "server=fd00::5", "server=a\"b", "server=</address>",
                           "server=$(id)", "server=a\nb", "server=-x", "server=a,a"}) {
    EXPECT_THAT(refusal_of([&] { read_addresses({slip}, false); }), HasSubstr("--address: ")) << slip;
  }
}

}  // namespace
}  // namespace discobench

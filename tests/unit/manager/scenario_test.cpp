// Scenarios: their reader, their plans, and what is made of their memory.
#include <set>

#include "manager/plan/placement.hpp"
#include "manager/plan/plan.hpp"
#include "manager/points/requests.hpp"
#include "manager/verdict/steps.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/properties.hpp"

namespace discobench {
namespace {

v1::Settings playing(const std::string& steps,
                     const std::string& more = "participants: 12\nlease: 10s\nannouncement_period: 3s") {
  return expand_campaign("hosts: 4\n" + more + "\nscenarios:\n  s: " + steps, "c.yaml", {}).front().settings;
}

std::vector<v1::Host> hosts_for(const v1::Settings& settings) {
  std::vector<v1::Host> hosts(all_hosts(settings));
  for (int number = 1; v1::Host & host : hosts) {
    host.set_name("node" + std::to_string(number++));
    host.set_first_ephemeral_port(32768);
  }
  return hosts;
}

Plan plan_of(const v1::Settings& settings) {
  return make_plan(settings, hosts_for(settings), {0, 1, 2});
}

TEST(Scenario, ReadsStepsAsPeopleWriteThem) {
  for (const auto& [text, meant] : std::vector<std::pair<std::string, std::string>>{
           {"[{Crash: Robot2, FOR: 1.5 min}]", "crash Robot2 for 90s"},
           {"{for: 500ms, leave: 12.5 %}", "leave 12.5% for 0.5s"},
           {"\n    - outage: 198.19.0.2\n      for: 30", "outage 198.19.0.2 for 30s"},
           {"\n    - wait: 2s", "wait 2s"}}) {
    EXPECT_EQ(describe(playing(text).steps(0)), meant);
  }
}

TEST(Scenario, RefusesWhatItCannotPlay) {
  for (const auto& one : std::vector<std::pair<std::string, std::string>>{
           {"[{crash: 1, leave: 1}]", "step 1: it has two actions"},
           {"[{for: 1s}]", "step 1: it has no action"},
           {"[crash]", "step 1: it has no action"},
           {"[{crash: 0}]", "'0' is out of range"},
           {"[{crash: 1.5}]", "whole number"},
           {"[{crash: [1, 2]}]", "'crash' takes one value"},
           {"[{crash: 1, for: -1s}]", "'-1s' is out of range"},
           {"[{crash: 1, time: 2}]", "did you mean 'times'?"},
           {"[{join: 1, for: 1s}]", "a join takes no `for`"},
           {"[]", "must be a list of steps"}}) {
    EXPECT_THAT(refusal_of([&] { playing(one.first); }), HasSubstr(one.second)) << one.first;
  }
  EXPECT_THAT(refusal_of([] { playing("{wait: 1s}", "participants: 4\nscenario: t"); }),
              HasSubstr("there is no scenario 't'"));
  EXPECT_THAT(refusal_of([] {
                plan_of(playing("{crash: host2}", "participants: 4\ngroups: {host2: {participants: 1}}"));
              }),
              HasSubstr("names more than one thing"));
}

TEST(Scenario, TheSeedAlonePicksTheVictims) {
  v1::Settings settings = playing("{crash: 25%}");
  const auto victims = plan_of(settings).steps.front().victims;
  EXPECT_EQ(victims.size(), 3U);
  EXPECT_EQ(plan_of(settings).steps.front().victims, victims);
  settings.set_seed(2);
  EXPECT_NE(plan_of(settings).steps.front().victims, victims);
}

TEST(Scenario, AStepWaitsForWhatTheLeaseCanStillDo) {
  const Plan plan =
      plan_of(playing("[{outage: 1, for: 1s}, {outage: 1, for: 8s}, {outage: 1, for: 11s}, {crash: 1}]"));
  std::vector<std::pair<double, double>> ends;
  for (const PlannedStep& step : plan.steps) {
    const v1::Phase& end = plan.phases[step.phase];
    ends.emplace_back(end.least_ns() / 1'000'000'000, end.timeout_ns() / 1'000'000'000);
  }
  EXPECT_THAT(ends,
              ElementsAre(std::pair(1, 121), std::pair(11, 131), std::pair(11, 131), std::pair(0, 130)));
}

TEST(Scenario, EachStepExpectsTheMatchesThatPairingTheLivingWould) {
  expect_property([] {
    std::string steps;
    for (int left = *rc::gen::inRange(1, 5); left > 0; --left) {
      steps += *rc::gen::element<std::string>("{crash: 2}", "{leave: 20%, for: 1s, times: 2}", "{join: 3}",
                                              "{crash: node2, for: 1s}", "{outage: 1, for: 1s}",
                                              "{leave: 1, times: 2}", "{wait: 1s}") +
               ", ";
    }
    const v1::Settings settings = playing(
        "[" + steps + "{outage: host1}]",
        *rc::gen::element<std::string>("participants: 40\ntopics: 3\nlate_joiners: 2\nprobe_interval: 1s",
                                       "participants: 80\nparticipants_per_process: 2\ndiscovery: server",
                                       "participants: 41\ndomains: 3\nlate_joiners: 4\nidle: "
                                       "1s\nprobe_interval: 1s\ngroups: {g: {participants: 5}}"));
    const Plan plan = plan_of(settings);
    std::vector<std::uint32_t> due;
    for (const PlannedParticipant& one : plan.participants) {
      const auto& endpoints = one.participant.endpoints();
      due.push_back(endpoints.empty() ? 0 : endpoints[0].matches_expected());
    }
    for (std::uint32_t phase = 0; phase < plan.phases.size(); ++phase) {
      for (const auto& [index, goal] : plan.phases[phase].goals()) {
        due[index] = goal.matches().empty() ? due[index] : goal.matches().at(0);
      }
      std::vector<const PlannedParticipant*> living;
      for (const PlannedParticipant& one : plan.participants) {
        if (!one.participant.server() && one.is_there_after(phase)) {
          living.push_back(&one);
        }
      }
      std::set<std::array<std::uint32_t, 3>> ports;
      for (const PlannedParticipant* one : living) {
        const v1::Endpoint& own = one->participant.endpoints(0);
        const auto partners = std::ranges::count_if(living, [&](const PlannedParticipant* other) {
          return other->domain == one->domain && other->participant.endpoints(0).topic() == own.topic() &&
                 other->participant.endpoints(0).writer() != own.writer();
        });
        RC_ASSERT(due[one->participant.index()] == partners);
        RC_ASSERT(partners <= one->most_matches[0]);
        const bool has_own_ports = ports.insert({one->domain, one->host, one->participant.id()}).second;
        RC_ASSERT(has_own_ports);
        RC_ASSERT(one->participant.id() < most_on_a_host(settings, 0));
      }
    }
  });
}

TEST(Scenario, IdlingAndLateJoinersAreStepsWithoutRows) {
  const Plan plan = plan_of(playing("{join: 1}", "participants: 4\nidle: 3s\nlate_joiners: 2"));
  std::vector<std::tuple<std::string, std::uint32_t, bool>> phases;
  for (const v1::Phase& phase : plan.phases) {
    phases.emplace_back(phase.name(), phase.step(), phase.renews_goals());
  }
  EXPECT_THAT(phases, ElementsAre(std::tuple("discovery", 0, false), std::tuple("pause", 0, true),
                                  std::tuple("idling", 0, true), std::tuple("joining", 0, true),
                                  std::tuple("step 1", 1, true)));
  EXPECT_EQ(plan.steps.size(), 1U);
  EXPECT_EQ(plan.phases[2].least_ns(), 3'000'000'000);
  EXPECT_EQ(plan.phases[3].goals().at(0).peers(), 5U);
  EXPECT_EQ(std::pair(plan.participants[5].role, plan.participants[6].role),
            std::pair(v1::ROLE_JOINER, v1::ROLE_NEWCOMER));
  EXPECT_EQ(plan.matches, 18U);
}

TEST(Scenario, InSeveralDomainsServersAreNumberedThroughAndTheProbeKeepsToOne) {
  const Plan plan = plan_of(playing("{crash: server2, for: 1s}",
                                    "participants: 6\ndomains: 3\ndiscovery: server\nprobe_interval: 1s"));
  ASSERT_EQ(plan.steps.front().victims.size(), 1U);
  EXPECT_EQ(plan.first_of(plan.steps.front().victims.front()).domain, 1U);
  EXPECT_THAT((std::array{plan.domains[0].successors(), plan.domains[1].successors()}), ElementsAre(0, 1));
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  for (const PlannedParticipant& one : plan.participants) {
    if (one.participant.has_probe()) {
      ends.emplace_back(one.domain, one.host);
    }
  }
  EXPECT_THAT(ends, testing::UnorderedElementsAre(std::pair(0, 0), std::pair(0, 1)));
}

TEST(Scenario, MemoryKeepsGrowingOnlyIfItStillDoesAtTheEnd) {
  const auto trend = [](std::vector<double> kibibytes) {
    std::ranges::for_each(kibibytes, [](double& one) { one *= 1024; });
    return trend_of(kibibytes);
  };
  EXPECT_FALSE(trend({1, 2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(trend({0, 4, 8, 12, 16, 20, 24, 28})->keeps_growing);
  EXPECT_EQ(trend({0, 4, 8, 12, 16, 20, 24, 28})->bytes_per_cycle, 4096);
  EXPECT_FALSE(trend({0, 64, 128, 192, 0, 64, 128, 192})->keeps_growing);
  EXPECT_FALSE(trend({0, 100, 200, 300, 400, 500, 500, 500})->keeps_growing);
  EXPECT_FALSE(trend({0, 0, 0, 0, 0, 0, 0, 512})->keeps_growing);
  EXPECT_FALSE(trend({0, 0, 0, 0, 0.5, 1, 1.5, 2})->keeps_growing);
}

}  // namespace
}  // namespace discobench

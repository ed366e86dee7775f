// The defaults that depend on a point or its lab, the choice of its domain, and what --resume says.
#include "manager/points/points.hpp"

#include "common/program/program.hpp"
#include "manager/campaign/resume.hpp"
#include "manager/lab/checks.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/results/warnings.hpp"
#include "proto/lab.pb.h"
#include "tests/unit/manager/resolving.hpp"

namespace discobench {
namespace {

std::string two_robots(const std::string& more = "") {
  return "topology: robot.json\nrobots: 2\n" + more;
}

TEST(Defaults, ATopologyIsAFleetOfProcessesUnlessAKeySaysOtherwise) {
  const std::vector<std::string> keys{"participants", "hosts", "composition", "placement", "ros_endpoints"};
  const Resolving lab;
  EXPECT_THAT(lab.values(two_robots(), keys), ElementsAre("4 2 process robot-per-host true"));
  EXPECT_THAT(lab.values(two_robots("hosts: 3"), keys), ElementsAre("4 3 process spread true"));
  EXPECT_THAT(lab.values(two_robots("composition: node\nplacement: spread\nros_endpoints: false"), keys),
              ElementsAre("6 4 node spread false"));
}

TEST(Defaults, AFleetsServerRunsAlready) {
  const Resolving lab;
  const auto first_start = [&](const std::string& keys) {
    const ResolvedCampaign campaign = lab.resolve(keys);
    const Plan plan = campaign.setup(1).plan(campaign.point(1).settings(), lab.hosts);
    EXPECT_EQ(plan.participants.back().start_offset, Clock::duration());
    return std::chrono::round<std::chrono::milliseconds>(plan.participants.front().start_offset).count();
  };
  EXPECT_EQ(first_start(two_robots("discovery: server")), 600);
  EXPECT_EQ(first_start(two_robots("discovery: server\ntransport: tcp")), 300);
  EXPECT_EQ(first_start(two_robots()), 0);
  EXPECT_EQ(first_start("participants: 4\ndiscovery: server"), 0);
}

TEST(Distros, TheProgramIsTheOneWithTheDistrosRelease) {
  Resolving lab;
  const auto install = [&](const std::string& name, const std::string& release, std::size_t hosts) {
    for (v1::Host& host : std::span(lab.hosts).first(hosts)) {
      *(*host.mutable_testapps())[name].mutable_library() =
          from_text<v1::Library>("vendor: 'Fast DDS' version: '" + release + "'");
    }
  };
  const auto outcome = [&](const std::string& distro) {
    const ResolvedCampaign campaign = lab.resolve(two_robots("ros_distro: " + distro));
    const v1::Point& point = campaign.point(1);
    EXPECT_TRUE(is_planned(point));
    return point.skipped().empty()
               ? campaign.setup(1).groups.front().resolved->middleware + " " + point.library().version()
               : point.skipped();
  };
  install("fastdds", "2.6.10", 4);
  install("fastdds-jazzy", "2.14.5", 4);
  install("fastdds-kilted", "3.2.2", 1);
  EXPECT_EQ(outcome("humble"), "fastdds 2.6.10");
  EXPECT_EQ(outcome("jazzy"), "fastdds-jazzy 2.14.5");
  EXPECT_THAT(outcome("kilted"), HasSubstr("Fast DDS 3.2, which node lacks: `scripts/setup --ros kilted`"));
  install("fastdds-jazzy", "2.1.4", 4);
  EXPECT_THAT(outcome("jazzy"), HasSubstr("--ros jazzy"));
  EXPECT_THAT(lab.refusal(two_robots("ros_distro: iron")), HasSubstr("humble, jazzy"));
}

TEST(Defaults, AGroupsTopologyIsAFleetBesidePlainParticipants) {
  EXPECT_THAT(Resolving().values(
                  "participants: 2\ngroups: {g: {topology: robot.json, robots: 3}}",
                  {"hosts", "groups.g.hosts", "groups.g.participants", "groups.g.ros_endpoints", "qos"}),
              ElementsAre("1 3 6 true default"));
}

TEST(Defaults, RosEndpointsAreNotAddedToAFileThatHasThemOrIsNotOfRos) {
  const Resolving lab;
  const std::string raw = R"(, "qos_avoid_ros_namespace_conventions": true)";
  const auto added = [&](const std::string& top, const std::string& topic) {
    lab.write_robot(top, topic);
    return lab.values(two_robots("groups: {g: {participants: 1}}"),
                      {"ros_endpoints", "groups.g.ros_endpoints"});
  };
  EXPECT_THAT(added("", R"("topic_name": "scan")"), ElementsAre("true "));
  EXPECT_THAT(added(R"("ros_endpoints": false,)", R"("topic_name": "scan")"), ElementsAre("false "));
  EXPECT_THAT(added("", R"("topic_name": "/ros_discovery_info")" + raw), ElementsAre("false "));
  EXPECT_THAT(added("", R"("topic_name": "Square")" + raw), ElementsAre("false "));
}

TEST(Defaults, ANodeThatListsOneOfRossEndpointsHasItOnce) {
  const Resolving lab;
  lab.write_robot("", R"("topic_name": "/parameter_events")");
  const ResolvedCampaign campaign = lab.resolve("topology: robot.json");
  // Each of 3 nodes writes and reads that, and each of 2 participants the graph.
  EXPECT_EQ(campaign.setup(1).plan(campaign.point(1).settings(), lab.hosts).matches, 2U * (3 * 3 + 2 * 2));
}

TEST(Defaults, AQosThatKeepsToOneHostPutsTheFleetThere) {
  Resolving lab(1);
  lab.answer.set_keeps_to_one_host("a loopback interface");
  EXPECT_THAT(lab.values(two_robots(), {"hosts", "placement"}), ElementsAre("1 spread"));
}

TEST(Defaults, OnlyAPlainSweepHasTheBenchmarksSettings) {
  const Resolving lab;
  const auto of = [&](const std::string& yaml) { return lab.values(yaml, {"qos", "participant_ids"}); };
  const std::string steps = "participants: 4\nscenarios: {s: [{wait: 1s}]}\n";
  EXPECT_THAT(of("participants: 4"), ElementsAre("benchmark assigned"));
  EXPECT_THAT(of(two_robots("middleware: [fastdds, zenoh]")), ElementsAre("default auto", "benchmark auto"));
  EXPECT_THAT(of(steps + "scenario: [none, s]"), ElementsAre("default auto", "default auto"));
  EXPECT_THAT(of(steps + "qos: benchmark"), ElementsAre("benchmark assigned"));
  EXPECT_THAT(of("participants: 4\nqos: own.xml"), ElementsAre("own.xml auto"));
  EXPECT_THAT(of("participants: 4\ngroups: {g: {participants: 1, qos: own.xml}}"),
              ElementsAre("benchmark auto"));
  EXPECT_THAT(of(two_robots("discovery: unicast")), ElementsAre("default assigned"));
}

TEST(Defaults, OneThatFollowsFromAnAxisIsNoAxisItself) {
  const Resolving lab;
  EXPECT_THAT(lab.resolve(two_robots("middleware: [fastdds, zenoh]")).record.axes(),
              ElementsAre("middleware"));
  EXPECT_THAT(lab.resolve("participants: 4\nqos: [benchmark, default]").record.axes(), ElementsAre("qos"));
}

TEST(Defaults, LatencyIsPinnedWhereItsSidesShareCores) {
  Resolving lab(2);
  EXPECT_THAT(lab.values("test: latency\ntransport: [udp4, intraprocess]", {"pin_cpu"}),
              ElementsAre("true", "false"));
  EXPECT_THAT(lab.values("test: latency\npin_cpu: false", {"pin_cpu"}), ElementsAre("false"));
  EXPECT_THAT(lab.values("test: throughput", {"pin_cpu"}), ElementsAre("false"));
  lab.hosts[1].set_machine("another");
  EXPECT_THAT(lab.values("test: latency\nhosts: [1, 2]", {"pin_cpu"}), ElementsAre("true", "false"));
  lab.hosts[0].set_cores(1);
  EXPECT_THAT(lab.values("test: latency\nhosts: 1", {"pin_cpu"}), ElementsAre("false"));
}

TEST(Defaults, TheIdleTimeIsWholePeriodsUnlessBothAreGiven) {
  Resolving lab;
  lab.answer.mutable_in_force()->set_announcement_period(3);
  const auto idling_s = [&](const std::string& keys) {
    const ResolvedCampaign campaign = lab.resolve("participants: 2\n" + keys);
    const Plan plan = campaign.setup(1).plan(campaign.point(1).settings(), lab.hosts);
    return static_cast<double>(plan.phases.back().least_ns()) / 1e9;
  };
  EXPECT_EQ(idling_s("idle: 1s"), 3);
  EXPECT_EQ(idling_s("idle: 6s"), 6);
  EXPECT_EQ(idling_s("idle: 7s"), 9);
  EXPECT_EQ(idling_s("idle: 5s\nannouncement_period: 2s"), 6);
  EXPECT_EQ(idling_s("idle: 1s\nannouncement_period: 1h"), 1);
}

TEST(Points, AKeyThatAppliesToNoPointIsNamed) {
  const Resolving lab;
  const auto warnings = [&](const std::string& keys) {
    return texts_of(warnings_of(lab.resolve("participants: 4\nservers: 2\n" + keys).record));
  };
  EXPECT_THAT(warnings(""), testing::ElementsAre(
                                testing::HasSubstr("servers is left out, since no point has a `discovery`")));
  EXPECT_THAT(warnings("discovery: [multicast, server]"), testing::IsEmpty());
}

TEST(TooLarge, TheKeyThatBringsMostIsBlamedAndTheHintCanBeFollowed) {
  Resolving lab(2);
  EXPECT_THAT(lab.refusal("topology: robot.json\nrobots: 3"),
              AllOf(HasSubstr("c.yaml:2: robots: 3 hosts are needed"), HasSubstr("local:3"),
                    HasSubstr("`hosts: 2`")));
  EXPECT_THAT(lab.values("topology: robot.json\nrobots: 3\nhosts: 2", {"participants"}), ElementsAre("6"));
  EXPECT_THAT(lab.refusal("topology: robot.json\nrobots: 501"),
              AllOf(HasSubstr("at most 500 hosts"), testing::Not(HasSubstr("local:501"))));
  lab.answer.mutable_footprint()->set_memory_bytes(1 << 20);
  const std::string joining = "scenarios:\n  s:\n    - wait: 1s\n    - join: 10000";
  EXPECT_THAT(lab.refusal("participants: 4\n" + joining),
              HasSubstr("c.yaml:5: scenarios.s, step 2: 10000 would put"));
  EXPECT_THAT(lab.refusal(two_robots(joining)), HasSubstr("c.yaml:6: scenarios.s, step 2: 10002 hosts"));
  EXPECT_THAT(lab.refusal("participants: 4\nlate_joiners: 10000"), HasSubstr("c.yaml:2: late_joiners: "));
  EXPECT_THAT(lab.refusal("participants: 4\ngroups: {g: {participants: 10000}}"),
              HasSubstr("c.yaml:2: groups.g.participants: "));
}

std::string governance_of(const std::string& domains) {
  std::string text(built_in_governance("secure-discovery.xml"));
  const std::size_t from = text.find("<domains>");
  return text.replace(from, text.find("</domains>") - from, "<domains>" + domains);
}

TEST(Domain, TheLocalLabHasTheLowestAndARealOneAQuietOne) {
  Resolving lab;
  const auto chosen = [&](const std::string& yaml) { return lab.values(yaml, {"domain"}).front(); };
  lab.write("high.xml", governance_of("<id>200</id>"));
  EXPECT_EQ(chosen("participants: 4"), "0");
  EXPECT_EQ(chosen("participants: 4\nsecurity: high.xml"), "200");
  lab.domains.is_shared = true;
  EXPECT_EQ(chosen("participants: 4"), "73");
  EXPECT_EQ(chosen("test: latency"), "73");
  EXPECT_EQ(chosen("participants: 4\ndomain: 0"), "0");
  lab.domains.occupied = {{1, "heard"}, {74, "heard"}};
  EXPECT_EQ(chosen("participants: 4"), "73");
  EXPECT_EQ(chosen("participants: 4\ndomains: 2"), "75");
  EXPECT_EQ(chosen("participants: 130\nhosts: 1"), "75");  // Its ports reach into the next domain's
  EXPECT_EQ(chosen("participants: 100\ndomains: 50"), "2");
  EXPECT_THAT(lab.resolve("participants: 130\nhosts: 1").domains, ElementsAre(75, 76));
}

TEST(Domain, PortsAtAnotherSpacingKeepOutOfAnOccupiedDomain) {
  Resolving lab;
  lab.domains = {.is_shared = true, .occupied = {{0, "heard"}}};
  const ResolvedCampaign campaign = lab.resolve("participants: 400\ndomains: 200");
  const Plan plan = campaign.setup(1).plan(campaign.point(1).settings(), lab.hosts);
  EXPECT_LT(plan.domains.front().port_gain(), 250U);
  EXPECT_GE(plan.domains.front().port_gain() * plan.domains.front().id(), 250U);
}

TEST(Domain, OneThatIsInUseOrDoesNotFitIsRefused) {
  Resolving lab;
  lab.write("zero.xml", governance_of("<id>0</id>"));
  lab.domains = {.is_shared = true, .occupied = {{5, "somebody was heard"}}};
  EXPECT_THAT(lab.refusal("participants: 4\ndomain: 5"),
              HasSubstr("c.yaml:2: domain: domain 5 is in use: somebody"));
  EXPECT_THAT(lab.refusal("participants: 130\nhosts: 1\ndomain: 4"),
              HasSubstr("domain 5, whose ports it needs too,"));
  EXPECT_EQ(lab.refusal("participants: 4\ndomain: 101"), "(accepted)");
  EXPECT_THAT(lab.refusal("participants: 4\ndomain: 102"),
              AllOf(HasSubstr("c.yaml:2: domain: "), HasSubstr("use 0 to 101")));
  EXPECT_THAT(lab.refusal("test: latency\ndomain: 230"), HasSubstr("use 0 to 101"));
  EXPECT_THAT(lab.refusal("participants: 60\nhosts: 1\ndomain: 101"), HasSubstr("use 0 to 100"));
  EXPECT_THAT(lab.refusal("participants: 4\ndomains: 2\ndomain: 101"), HasSubstr("use 0 to 100"));
  EXPECT_THAT(lab.refusal("participants: 4\nsecurity: zero.xml\ndomain: 3"),
              HasSubstr("does not cover domain 3"));
  EXPECT_THAT(lab.refusal("participants: 4\nsecurity: zero.xml"), HasSubstr("give `domain: 0`"));
  EXPECT_EQ(lab.refusal("participants: 4\nsecurity: zero.xml\ndomain: 0"), "(accepted)");
}

TEST(Domain, AResumedCampaignKeepsItsOwn) {
  Resolving lab;
  lab.domains = {.is_shared = true, .kept = {{1, 80}}};
  EXPECT_THAT(lab.values("participants: 4", {"domain"}), ElementsAre("80"));
  lab.domains.occupied = {{80, "heard"}};
  EXPECT_THAT(lab.refusal("participants: 4"), HasSubstr("the campaign began in it"));
}

TEST(Domain, AQosFileThatNamesAnotherIsNotedForTheLastChoice) {
  Resolving lab;
  lab.answer.set_domain_in_file(73);
  const auto noted = [&] { return texts_of(overrides_of(lab.resolve("participants: 4").point(1))); };
  lab.domains.is_shared = true;
  EXPECT_THAT(noted(), testing::Not(Contains(HasSubstr("names domain"))));
  lab.domains.occupied = {{73, "heard"}};
  EXPECT_THAT(noted(), Contains(HasSubstr("names domain")).Times(1));
  EXPECT_THAT(noted(), Contains("benchmark names domain 73, and its settings are measured in domain 74"));
}

TEST(Domain, WhatTheHostsHeardIsToldOnceForEachDomain) {
  std::vector<v1::ListenAnswer> heard(2);
  for (v1::ListenAnswer& one : heard) {
    (*one.mutable_domains())[0].add_addresses("198.18.0.9");
  }
  (*heard[1].mutable_domains())[0].add_ports(7400);
  (*heard[0].mutable_domains())[4].add_ports(8472);
  EXPECT_THAT(
      evidence_of_use({"a", "b"}, heard),
      ElementsAre(std::pair(0,
                            "foreign participants were heard from 198.18.0.9, and other programs hold its "
                            "UDP port 7400 on b"),
                  std::pair(4, "other programs hold its UDP port 8472 on a")));
}

TEST(Resume, AnEarlierReleasesResultsAreRefusedWithTheKeysThatRepeatThem) {
  const Resolving lab;
  const auto advice_on = [&](const std::string& yaml) {
    v1::Campaign stored = lab.resolve(yaml).record;
    stored.set_version("0.1.0");
    stored.set_method(1);
    return refusal_of([&] { check_resumable(stored, ""); });
  };
  EXPECT_THAT(advice_on("participants: 4"),
              AllOf(HasSubstr("from discobench 0.1.0"), HasSubstr("no further key")));
  EXPECT_THAT(
      advice_on(two_robots("qos: benchmark\ncomposition: node\nplacement: spread\nros_endpoints: false")),
      testing::EndsWith("add --set composition=node --set participant_ids=assigned --set placement=spread "
                        "--set qos=benchmark --set ros_endpoints=false"));
  EXPECT_THAT(advice_on("participants: 4\nmiddleware: zenoh\ndiscovery: [multicast, server]"),
              testing::EndsWith("add `discovery: multicast` in the cases that give no value"));
  EXPECT_THAT(advice_on("test: latency\npin_cpu: false"), testing::EndsWith("add --set pin_cpu=false"));
}

TEST(Resume, ALabelDoesNotRenameStoredRuns) {
  v1::Campaign stored;
  stored.set_version(version());
  stored.set_method(method_revision);
  stored.set_label("v1");
  for (const char* label : {"", "v1"}) {
    EXPECT_EQ(refusal_of([&] { check_resumable(stored, label); }), "(accepted)");
  }
  EXPECT_THAT(refusal_of([&] { check_resumable(stored, "v2"); }),
              HasSubstr("labelled 'v1', and would become 'v2'"));
}

TEST(Cases, ANameStandsForTheKeysThatSetItsCaseApart) {
  const auto labels = [](const std::string& yaml) {
    const v1::Campaign record = Resolving().resolve(yaml).record;
    std::vector<std::string> all;
    std::ranges::transform(record.points(), std::back_inserter(all), [&](const v1::Point& point) {
      return describe(point.settings(), axes_of(record));
    });
    return all;
  };
  EXPECT_THAT(
      labels("participants: [4, 8]\ncases: [{case: today}, {case: 'lossy, late', loss: 5, lease: 9}]"),
      ElementsAre("today, participants=4", "today, participants=8", "lossy, late, participants=4",
                  "lossy, late, participants=8"));
  EXPECT_THAT(labels("participants: 4\ncases: [{lease: 9}, {case: lossy, loss: [1, 2]}]"),
              ElementsAre("case 1, loss=0", "lossy, loss=1", "lossy, loss=2"));
  EXPECT_THAT(Resolving().refusal("participants: 4\ncase: [a, b]"), HasSubstr("takes one value"));
  EXPECT_THAT(Resolving().refusal("participants: 4\ncase: \"a\\nb\""), HasSubstr("one line"));
}

TEST(Groups, OneWithTheCampaignsComputersKeepsItsUplink) {
  const Resolving lab(6);
  lab.write("two.json",
            R"({"nodes": [{"node_name": "a", "computer": "pc"}, {"node_name": "b", "computer": "mcu"}]})");
  const ResolvedCampaign campaign = lab.resolve("topology: two.json\nrobots: 2\ngroups.g.topology: two.json");
  std::vector<std::uint32_t> hosts;
  const Plan plan = campaign.setup(1).plan(campaign.point(1).settings(), lab.hosts);
  for (const PlannedParticipant& one : plan.participants) {
    hosts.push_back(one.host);
  }
  EXPECT_THAT(hosts, ElementsAre(0, 3, 1, 4, 2, 5));
}

}  // namespace
}  // namespace discobench

// Plans of layouts, computers, power-on and data.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "common/schema/groups.hpp"
#include "manager/campaign/topology_file.hpp"
#include "manager/plan/data.hpp"
#include "manager/plan/host_plans.hpp"
#include "manager/plan/plan.hpp"
#include "tests/unit/manager/random_robots.hpp"
#include "tests/unit/manager/resolving.hpp"

namespace discobench {
namespace {

struct RandomLayout {
  RandomLayout() {
    settings = from_text<v1::Settings>(
        "test: TEST_DISCOVERY domains: 1 timeout: 10 placement: PLACEMENT_ROBOT_PER_HOST");
    settings.set_discovery(std::array{v1::DISCOVERY_MULTICAST, v1::DISCOVERY_UNICAST, v1::DISCOVERY_SERVER,
                                      v1::DISCOVERY_HUB, v1::DISCOVERY_SERVER_PER_ROBOT,
                                      v1::DISCOVERY_DOMAIN_PER_ROBOT}[draw(0, 5)]);
    settings.set_late_joiners(draw(0, 1));
    settings.set_servers(draw(1, 2));
    settings.set_knows_only_hubs(settings.discovery() == v1::DISCOVERY_HUB && draw(0, 2) == 0);
    settings.set_routed(draw(0, 1) == 1);
    draw_computers(settings, 0, 2);
    settings.set_hosts(settings.robots() + settings.late_joiners());
    for (std::uint32_t group = 1, groups = draw(0, 2); group <= groups; ++group) {
      v1::Settings& own = make_group(settings, "group" + std::to_string(group));
      own.set_participants(draw(1, 3));
      if (draw(0, 1) == 1) {
        draw_computers(own, group, 1);
        own.set_hosts(own.robots());
      } else if (draw(0, 1) == 1) {
        own.set_hosts(draw(1, 2));
      }
      if (draw(0, 1) == 1) {
        own.set_client(v1::CLIENT_SUPER);
      }
    }
    std::vector<std::uint32_t> domains(30);
    std::iota(domains.begin(), domains.end(), 0);
    plan = make_plan(settings,
                     std::vector(all_hosts(settings), from_text<v1::Host>("first_ephemeral_port: 32768")),
                     domains, topologies);
    while (owns.size() < group_count(settings)) {
      owns.push_back(settings_of_group(settings, static_cast<std::uint32_t>(owns.size())));
    }
  }

  void draw_computers(v1::Settings& own, std::uint32_t group, std::uint32_t least) {
    Topology& topology = files[group];
    std::map<std::string, std::string> of_processes;
    for (const std::uint32_t most = draw(1, 3); Topology::Node & node : topology.nodes) {
      node.computer =
          of_processes.emplace(node.process.empty() ? node.name : node.process, std::to_string(draw(1, most)))
              .first->second;
      if (std::ranges::count(topology.computers, node.computer) == 0) {
        topology.computers.push_back(node.computer);
      }
    }
    do {
      draw_robots(own, topology, least);
    } while (own.composition() == v1::COMPOSITION_ROBOT);
    own.set_computers(static_cast<std::uint32_t>(topology.computers.size()));
    own.set_uplink(topology.computers[draw(0, own.computers() - 1)]);
    topologies[group] = &topology;
  }

  [[nodiscard]] bool is_inner(const PlannedParticipant& one) const {
    return one.robot > 0 && one.computer != owns[one.group].uplink();
  }
  /// The host of its robot that is on the site.
  [[nodiscard]] std::uint32_t home_of(const PlannedParticipant& one) const {
    return std::ranges::find_if(plan.participants,
                                [&](const PlannedParticipant& other) {
                                  return &other == &one
                                             ? !is_inner(one)
                                             : one.robot > 0 && other.robot == one.robot && !is_inner(other);
                                })
        ->host;
  }

  /// As the manual has it, pair by pair.
  [[nodiscard]] bool would_meet(const PlannedParticipant& one, const PlannedParticipant& other) const {
    const bool at_home = home_of(one) == home_of(other);
    const bool on_site = !is_inner(one) && !is_inner(other);
    const bool has_path = on_site || settings.routed();
    const auto is_hub = [&](const PlannedParticipant& any) {
      return !is_inner(any) && any.host < settings.servers();
    };
    const auto visits = [&](const PlannedParticipant& any) {
      return any.group > 0 && (any.robot == 0 || owns[any.group].client() == v1::CLIENT_SUPER);
    };
    switch (settings.discovery()) {
      case v1::DISCOVERY_UNICAST:
        return at_home || has_path;
      case v1::DISCOVERY_SERVER:
        return true;
      case v1::DISCOVERY_HUB:
        return &one == &other || (at_home && !settings.knows_only_hubs()) ||
               ((has_path || at_home) && (is_hub(one) || is_hub(other)));
      case v1::DISCOVERY_SERVER_PER_ROBOT:
        return at_home || visits(one) || visits(other);
      default:
        return one.participant.domain() == other.participant.domain() && (at_home || on_site);
    }
  }

  std::array<Topology, 3> files{random_topology(), random_topology(), random_topology()};
  Topologies topologies{3, nullptr};
  v1::Settings settings;
  std::vector<v1::Settings> owns;
  Plan plan;
};

TEST(LayoutPlan, ExpectsAndCutsTheMatchesThatPairingEveryEndpointWould) {
  expect_property([] {
    const RandomLayout layout;
    const Plan& plan = layout.plan;
    std::map<std::string, std::uint64_t> cut;
    for (const PlannedParticipant& one : plan.participants) {
      std::vector<std::uint32_t> matches(one.participant.endpoints_size());
      std::uint32_t nodes = 0;
      for (const PlannedParticipant& other : plan.participants) {
        const bool is_met =
            !one.participant.server() && !other.participant.server() && layout.would_meet(one, other);
        const bool is_there = other.phase <= one.phase;
        nodes += is_met && is_there ? other.participant.nodes_size() : 0;
        for (std::size_t place = 0; const v1::Endpoint& own : one.participant.endpoints()) {
          const auto pairs = static_cast<std::uint32_t>(
              std::ranges::count_if(other.participant.endpoints(),
                                    [&](const v1::Endpoint& theirs) { return would_match(own, theirs); }));
          matches[place++] += is_met && is_there ? pairs : 0;
          if (!is_met && pairs > 0 && !one.participant.bridges() && !other.participant.bridges() &&
              !plan.bridged.contains(own.topic_name())) {
            cut[own.topic_name()] += pairs;
          }
        }
      }
      for (std::size_t place = 0; const v1::Endpoint& own : one.participant.endpoints()) {
        RC_ASSERT(own.matches_expected() == matches[place++]);
      }
      RC_ASSERT(one.participant.nodes_expected() == (is_ros_process(one.participant) ? nodes : 0));
    }
    RC_ASSERT(plan.unreachable == cut);
  });
}

TEST(LayoutPlan, GivesEachComputerAHostAndEachRobotItsOwnDomainOrServer) {
  expect_property([] {
    const RandomLayout layout;
    const Plan& plan = layout.plan;
    std::map<std::uint32_t, std::pair<std::uint32_t, std::string>> computers;  // By host
    std::set<std::array<std::uint32_t, 3>> ids;
    for (const PlannedParticipant& one : plan.participants) {
      const v1::Participant& participant = one.participant;
      RC_ASSERT(ids.insert({one.host, participant.domain(), participant.id()}).second);
      if (participant.server() || one.robot == 0) {
        continue;
      }
      const std::pair computer(one.robot, one.computer);
      RC_ASSERT(computers.emplace(one.host, computer).first->second == computer);
      RC_ASSERT(layout.is_inner(one) == (one.host >= site_hosts(layout.settings)));
      if (layout.settings.discovery() == v1::DISCOVERY_DOMAIN_PER_ROBOT && !participant.bridges()) {
        RC_ASSERT(participant.domain() == one.robot);
      }
      if (layout.settings.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT && one.group == 0) {
        RC_ASSERT(participant.servers().places_size() == 1);
        const auto server = static_cast<int>(participant.servers().places(0));
        RC_ASSERT(plan.domains[0].servers(server).host() == layout.home_of(one));
      }
    }
  });
}

struct Robots : Resolving {
  explicit Robots(const std::string& nodes = R"(
      {"node_name": "a", "computer": "pc",
       "publishers": [{"topic_name": "/t", "msg_type": "T", "freq_hz": 100, "msg_size": 1250}]},
      {"node_name": "b", "computer": "mcu", "subscribers": [{"topic_name": "/t", "msg_type": "T"}]},
      {"node_name": "c", "subscribers": [{"topic_name": "/t", "msg_type": "T"}]})")
      : Resolving(12) {
    write("robot.json", "{\"nodes\": [" + nodes + "]}");
    answer.mutable_in_force()->set_discovery(v1::DISCOVERY_MULTICAST);
  }

  [[nodiscard]] Plan plan(const std::string& keys) const {
    const ResolvedCampaign campaign = resolve("topology: robot.json\n" + keys);
    return campaign.setup(1).plan(campaign.point(1).settings(), hosts);
  }

  [[nodiscard]] std::string warnings(const std::string& keys) const {
    std::string all;
    for (const ResolvedCampaign campaign = resolve("topology: robot.json\n" + keys);
         const v1::Notice& notice : campaign.point(1).notices()) {
      all += notice.text() + "\n";
    }
    return all;
  }
};

TEST(LayoutPlan, SwitchesRobotsOnEvenlyEachWithItsServer) {
  std::map<std::uint32_t, std::set<double>> starts;
  for (const PlannedParticipant& one :
       Robots().plan("robots: 3\npower_on: 10s\ndiscovery: server-per-robot").participants) {
    starts[one.robot].insert(Seconds(one.start_offset).count());
  }
  EXPECT_EQ(starts, (decltype(starts){{1, {0, 0.6}}, {2, {5, 5.6}}, {3, {10, 10.6}}}));
}

TEST(LayoutPlan, AHostKnowsItsOwnRobotsComputersByTheirAddressesThere) {
  const Robots robots;
  const std::vector<v1::HostPlan> shares =
      share_out(robots.plan("robots: 2\ndiscovery: server-per-robot"), robots.hosts, {});
  EXPECT_EQ(shares[1].attachment().second_address(), "198.19.0.1");
  EXPECT_EQ(shares[3].attachment().address(), "198.19.0.2");
  EXPECT_EQ(shares[3].domains(0).servers(1).address(), "198.19.0.1");
  EXPECT_EQ(shares[3].domains(0).servers(0).address(), "198.18.0.1");
  EXPECT_EQ(robots.plan("robots: 2\nrouted: true").site[3].wired_address(), "198.19.0.34");
}

TEST(LayoutPlan, AGroupStartsInTheStepThatNamesIt) {
  const std::string keys = "robots: 2\ngroups: {laptop: {participants: 1, hosts: 1}}\n";
  const Plan plan = Robots().plan(keys + "scenarios: {s: [{wait: 1s}, {join: Laptop}]}");
  ASSERT_THAT(plan.steps[1].newcomers, testing::SizeIs(1));
  EXPECT_EQ(plan.first_of(plan.steps[1].newcomers[0]).group, 1U);
  const auto refusal = [&](const std::string& steps) {
    return Robots().refusal("topology: robot.json\n" + keys + "scenarios: {s: " + steps + "}");
  };
  EXPECT_THAT(refusal("[{join: labtop}]"), HasSubstr("did you mean 'laptop'"));
  EXPECT_THAT(refusal("[{join: laptop}, {join: laptop}]"),
              HasSubstr("step 2: the group 'laptop' has joined already"));
  EXPECT_THAT(refusal("[{join: laptop, times: 2}]"), HasSubstr("joins only once"));
  EXPECT_THAT(refusal("[{outage: host4}]"), HasSubstr("not on the site's network"));
}

TEST(LayoutPlan, DataThatExceedsALinkIsSaidBeforehand) {
  // Each robot sends 1 Mbit/s to each other one.
  const Robots robots;
  EXPECT_THAT(robots.warnings("robots: 3\nlink_rate: 1.5Mbit"),
              HasSubstr("the data alone is 2 Mbit/s on the link"));
  EXPECT_THAT(robots.warnings("robots: 3\nlink_rate: 5Mbit\nmedium: shared"),
              HasSubstr("is 6 Mbit/s on the medium"));
  EXPECT_THAT(robots.warnings("robots: 3\nwifi: a\nlink_rate: 9Mbit"),
              HasSubstr("is 12 Mbit/s on the Wi-Fi"));
  EXPECT_THAT(robots.warnings("robots: 3\nwifi: a\nlink_rate: 12Mbit"), HasSubstr("the data alone"));
  EXPECT_THAT(robots.warnings("robots: 3\nwifi: a\nlink_rate: 18Mbit"),
              testing::Not(HasSubstr("the data alone")));
  for (const char* within : {"link_rate: 2.5Mbit", "link_rate: 1.5Mbit\ndata: false",
                             "link_rate: 1.5Mbit\ndiscovery: server-per-robot"}) {
    EXPECT_THAT(robots.warnings(std::string("robots: 3\n") + within),
                testing::Not(HasSubstr("the data alone")));
  }
}

TEST(LayoutPlan, OnlyALinkThatCarriesTheDataIsAdvised) {
  const Robots robots(R"({"node_name": "a", "subscribers": [{"topic_name": "/t", "msg_type": "T"}],
      "publishers": [{"topic_name": "/t", "msg_type": "T", "freq_hz": 5, "msg_size": "5MB"}]})");
  EXPECT_THAT(robots.warnings("robots: 2\nlink_rate: 10Mbit"),
              AllOf(HasSubstr("is 200 Mbit/s"), HasSubstr("`link_rate: 400Mbit`")));
  EXPECT_THAT(robots.warnings("robots: 2\nwifi: n"),
              AllOf(HasSubstr("is 800 Mbit/s"), testing::Not(HasSubstr("`link_rate"))));
}

TEST(LayoutPlan, AListInTheFileMakesHubsOfTheHostsThatItNames) {
  Resolving lab(4);
  lab.answer.mutable_in_force()->set_discovery(v1::DISCOVERY_UNICAST);
  const auto layout = [&](std::uint32_t listed, const std::string& keys = {}) {
    lab.answer.mutable_shape()->set_hosts_listed(listed);
    return lab.values("participants: 8\n" + keys, {"discovery", "servers"}).front();
  };
  EXPECT_EQ(layout(1), "hub 1");
  EXPECT_EQ(layout(3), "hub 3");
  EXPECT_EQ(layout(4), "unicast ");
  EXPECT_EQ(layout(0), "unicast ");
  EXPECT_EQ(layout(1, "discovery: unicast"), "unicast ");
}

TEST(TopologyFile, RatesAndSizesAreRead) {
  const auto port = [](const std::string& keys) {
    const Topology::Port read =
        read_topology(R"({"nodes": [{"node_name": "n", "publishers": [{"topic_name": "t", )" + keys + "}]}]}",
                      "r.json")
            .nodes[0]
            .ports[0];
    return std::pair(read.period_s, read.size);
  };
  EXPECT_EQ(port(R"("msg_type": "stamped250kb", "period_ms": 10)"), std::pair(0.01, 256'020U));
  EXPECT_EQ(port(R"("msg_type": "stamped12_float32", "freq_hz": 0.5)"), std::pair(2.0, 68U));
  EXPECT_EQ(port(R"("msg_type": "stamped_int64", "freq_hz": "4")"), std::pair(0.25, 32U));
  EXPECT_EQ(port(R"("msg_type": "stamped_vector", "msg_size": 5000, "freq_hz": 0)"), std::pair(0.0, 5020U));
  EXPECT_EQ(port(R"("msg_type": "stamped_vector")"), std::pair(0.0, 0U));
  EXPECT_EQ(port(R"("msg_type": "geometry_msgs/Twist", "msg_size": 48)"), std::pair(0.0, 48U));
  for (const char* rate : {R"("freq_hz": "fast")", R"("freq_hz": -1)", R"("period_ms": 1e-9)",
                           R"("freq_hz": "nan")", R"("freq_hz": [5])"}) {
    EXPECT_THAT(refusal_of([&] { port(std::string(R"("msg_type": "T", )") + rate); }),
                HasSubstr("is not a rate"));
  }
  EXPECT_THAT(refusal_of([&] { port(R"("msg_type": "T", "freq_hz": 5, "period_ms": 100)"); }),
              HasSubstr("different rates"));
  EXPECT_THAT(refusal_of([&] { port(R"("msg_type": "T", "rate": 5)"); }),
              HasSubstr("did you mean 'freq_hz'"));
}

TEST(TopologyFile, ItsFaultsAreSaidWithTheFileAndTheNode) {
  const auto refusal = [](const std::string& nodes, const std::string& keys = {}) {
    return Robots(nodes).refusal("topology: robot.json\nrobots: 2\n" + keys);
  };
  const std::string unsized = R"({"node_name": "a"},
      {"node_name": "b", "publishers": [{"topic_name": "t", "msg_type": "T", "freq_hz": 5}]})";
  EXPECT_THAT(refusal(unsized),
              AllOf(HasSubstr("robot.json:2: the node '/b' publishes 't'"), HasSubstr("`data: false`")));
  EXPECT_EQ(refusal(unsized, "data: false"), "(accepted)");
  EXPECT_THAT(refusal(R"({"node_name": "a", "computer": "pc"})", "uplink: pv"),
              AllOf(HasSubstr("c.yaml:3: uplink: no node of robot.json is on a computer called 'pv'"),
                    HasSubstr("pc")));
  EXPECT_THAT(refusal(R"({"node_name": "a", "computer": "pc"}], "computers": ["pc", "mcu")"),
              HasSubstr("robot.json:1: no node uses the computer 'mcu'"));
  EXPECT_THAT(refusal(R"({"node_name": "a", "computer": "pv"}], "computers": ["pc")"),
              HasSubstr("the node '/a' is on the computer 'pv'"));
  EXPECT_THAT(
      refusal(R"({"node_name": "a", "computer": "x", "process": "p"},
                         {"node_name": "b", "computer": "y", "process": "p"})"),
      HasSubstr("robot.json:2: the node '/b' is on the computer 'y', and shares the process 'p' with '/a'"));
  EXPECT_THAT(refusal(R"({"node_name": "a", "host": "pc"})"), HasSubstr("did you mean 'computer'"));
  EXPECT_THAT(Robots().refusal("topology: robot.json\nrobots: 2\nhosts: 2"),
              HasSubstr("c.yaml:3: hosts: a robot of robot.json has 2 computers"));
  EXPECT_THAT(Robots(R"({"node_name": "a", "executor_id": 1, "colour": "red"})").warnings("robots: 2"),
              HasSubstr("change nothing that is measured: colour, executor_id"));
}

}  // namespace
}  // namespace discobench

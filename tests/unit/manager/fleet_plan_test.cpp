// Plans of composed robots and mixed groups.
#include "manager/plan/plan.hpp"

#include <map>
#include <set>

#include "manager/campaign/topology_file.hpp"
#include "manager/plan/placement.hpp"
#include "proto/participant.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/manager/random_robots.hpp"
#include "tests/unit/properties.hpp"

namespace discobench {
namespace {

struct RandomFleet {
  RandomFleet() {
    settings.set_test(v1::TEST_DISCOVERY);
    settings.set_domains(1);
    settings.set_timeout(10);
    settings.set_late_joiners(draw(0, 2));
    settings.set_participants_per_process(draw(1, 3));
    settings.set_hosts(draw(1, 5));
    settings.set_participants(draw(2, 12));
    if (draw(0, 3) > 0) {
      draw_robots(settings, *(topologies[0] = &files[0]), 2);
      settings.set_placement(static_cast<v1::Placement>(draw(1, 2)));
    }
    if (settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST) {
      settings.set_hosts(settings.robots() + settings.late_joiners());
    }
    for (std::uint32_t group = 1, groups = draw(0, 2); group <= groups; ++group) {
      v1::Settings& own = make_group(settings, "group" + std::to_string(group));
      own.set_participants(draw(1, 4));
      own.set_participants_per_process(draw(1, 3));
      if (draw(0, 1) == 1) {
        draw_robots(own, *(topologies[group] = &files[group]), 1);
      }
      if (draw(0, 1) == 1 || (own.has_topology() && settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST)) {
        own.set_hosts(draw(1, 2));
      }
    }
    v1::Host host;
    host.set_first_ephemeral_port(32768);
    plan = make_plan(settings, std::vector(all_hosts(settings), host), {0}, topologies);
  }

  std::array<Topology, 3> files{random_topology(), random_topology(), random_topology()};
  Topologies topologies{3, nullptr};
  v1::Settings settings;
  Plan plan;
};

TEST(FleetPlan, ExpectsTheMatchesThatPairingEveryEndpointWould) {
  expect_property([] {
    const RandomFleet fleet;
    std::multimap<std::string, std::pair<const v1::Endpoint*, bool>> all;
    for (const PlannedParticipant& planned : fleet.plan.participants) {
      for (const v1::Endpoint& endpoint : planned.participant.endpoints()) {
        all.emplace(topic_name(endpoint), std::pair(&endpoint, planned.phase > 0));
      }
    }
    std::uint64_t matches = 0;
    for (const auto& [name, own] : all) {
      std::array<std::uint32_t, 2> partners{};
      for (auto [other, end] = all.equal_range(name); other != end; ++other) {
        partners[other->second.second && !own.second ? 1 : 0] +=
            would_match(*own.first, *other->second.first) ? 1 : 0;
      }
      RC_ASSERT(own.first->matches_expected() == partners[0]);
      matches += partners[0] + partners[1];
    }
    RC_ASSERT(fleet.plan.matches == matches);
  });
}

TEST(FleetPlan, KeepsProcessesWholeAndGroupsOnTheirHostsWithinTheirPorts) {
  expect_property([] {
    const RandomFleet fleet;
    const v1::Settings& settings = fleet.settings;
    RC_ASSERT(fleet.plan.participants.size() == all_in_largest_domain(settings));
    std::set<std::pair<std::uint32_t, std::uint32_t>> ids;
    std::map<std::uint32_t, std::set<std::uint32_t>> robots_on;
    for (const PlannedParticipant& one : fleet.plan.participants) {
      const std::vector<std::uint32_t>& process = fleet.plan.processes[one.process];
      const PlannedParticipant& first = fleet.plan.participants[process.front()];
      RC_ASSERT(std::tie(one.host, one.group, one.robot, one.phase) ==
                std::tie(first.host, first.group, first.robot, first.phase));
      RC_ASSERT(process.size() <= settings_of_group(settings, one.group).participants_per_process());
      const HostRange hosts = hosts_of_group(settings, one.group);
      RC_ASSERT(one.host >= hosts.first && one.host < hosts.first + hosts.count);
      RC_ASSERT(ids.emplace(one.host, one.participant.id()).second);
      RC_ASSERT(one.participant.id() < most_on_a_host(settings, one.group));
      if (one.group == 0 && settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST) {
        robots_on[one.host].insert(one.robot);
      }
    }
    RC_ASSERT(robots_on.empty() || robots_on.size() == settings.hosts());
    RC_ASSERT(std::ranges::all_of(robots_on, [](const auto& host) { return host.second.size() == 1; }));
  });
}

TEST(FleetPlan, ComposingMovesEndpointsAndSparesOnlyTheGraphTopics) {
  const Topology topology{
      {{"/a", {{"rt", "/x", "T", true}}, "p"}, {"/b", {{"rt", "/x", "T", false}}}, {"/c", {}, "p"}}};
  v1::Settings settings;
  settings.set_ros_endpoints(true);
  const auto sizes = [&](v1::Composition composition) {
    std::vector<std::size_t> endpoints;
    for (const ComposedNodes& part : compose(topology, composition)) {
      endpoints.push_back(participant_of(part, 1, settings).endpoints_size());
    }
    return endpoints;
  };
  EXPECT_THAT(sizes(v1::COMPOSITION_NODE), ElementsAre(18, 18, 17));
  EXPECT_THAT(sizes(v1::COMPOSITION_PROCESS), ElementsAre(33, 18));
  EXPECT_THAT(sizes(v1::COMPOSITION_ROBOT), ElementsAre(49));
  settings.set_ros_distro(v1::ROS_DISTRO_JAZZY);
  EXPECT_THAT(sizes(v1::COMPOSITION_ROBOT), ElementsAre(55));
}

TEST(FleetPlan, EachRosProcessExpectsTheNodesOfAllThatHaveStarted) {
  const Topology topology{{{"/a", {}, "p"}, {"/b", {}, "p"}, {"/c"}}};
  const auto settings = from_text<v1::Settings>(
      R"(test: TEST_DISCOVERY domains: 1 timeout: 10 hosts: 1 topology: "r.json" robots: 2 participants: 4
         late_joiners: 1 composition: COMPOSITION_PROCESS ros_endpoints: true)");
  const Plan plan = make_plan(settings, std::vector(1, from_text<v1::Host>("first_ephemeral_port: 32768")),
                              {0}, {&topology});
  std::vector<std::uint32_t> expected;
  for (const PlannedParticipant& one : plan.participants) {
    expected.push_back(one.participant.nodes_expected());
  }
  EXPECT_THAT(expected, ElementsAre(6, 6, 6, 6, 9, 9));
  EXPECT_EQ(plan.phases.back().goals().at(0).nodes(), 9U);
  EXPECT_EQ(plan.participants[2].participant.nodes(1).name(), "/robot2/b");
}

TEST(TopologyFile, AnActionIsThreeServicesAndTwoTopicsAndALifecycleFiveAndOne) {
  const auto ports = [](const std::string& more) {
    std::vector<std::string> all;
    const Topology topology = read_topology(R"({"nodes": [{"node_name": "n", )" + more + "}]}", "r.json");
    for (const Topology::Port& port : topology.nodes.front().ports) {
      all.push_back((port.writer ? "w " : "r ") + port.prefix + port.name + " " + port.type);
    }
    return all;
  };
  EXPECT_THAT(ports(R"("action_servers": [{"action_name": "go", "action_type": "p/action/Go"}])"),
              ElementsAre("r rq/go/_action/send_goalRequest p::action::dds_::Go_SendGoal_Request_",
                          "w rr/go/_action/send_goalReply p::action::dds_::Go_SendGoal_Response_",
                          "r rq/go/_action/cancel_goalRequest action_msgs::srv::dds_::CancelGoal_Request_",
                          "w rr/go/_action/cancel_goalReply action_msgs::srv::dds_::CancelGoal_Response_",
                          "r rq/go/_action/get_resultRequest p::action::dds_::Go_GetResult_Request_",
                          "w rr/go/_action/get_resultReply p::action::dds_::Go_GetResult_Response_",
                          "w rt/go/_action/feedback p::action::dds_::Go_FeedbackMessage_",
                          "w rt/go/_action/status action_msgs::msg::dds_::GoalStatusArray_"));
  EXPECT_EQ(ports(R"("lifecycle": true)").size(), 11U);
  EXPECT_EQ(ports(R"("lifecycle": true, "servers": [{"service_name": "n/get_state",
                                                     "srv_type": "lifecycle_msgs/srv/GetState"}])")
                .size(),
            11U);
}

TEST(TopologyFile, APrivateNameIsTheNodesAndAnActionsTypeIsGivenOnce) {
  const Topology topology = read_topology(R"({"nodes": [
      {"node_name": "a", "action_clients": [{"action_name": "b/go"}]},
      {"node_name": "b", "action_servers": [{"action_name": "~/go", "action_type": "p/Go"}]}]})",
                                          "r.json");
  for (const Topology::Node& node : topology.nodes) {
    EXPECT_EQ(node.ports.front().name + " " + node.ports.front().type,
              "/b/go/_action/send_goalRequest p::action::dds_::Go_SendGoal_Request_");
  }
  EXPECT_THAT(
      refusal_of([] { read_topology(R"({"nodes": [{"node_name": "a", "actions": [{}]}]})", "r.json"); }),
      AllOf(HasSubstr("unknown key 'actions'"), HasSubstr("action_servers")));
}

TEST(Topology, ProcessesThatDifferOnlyInSpellingAreRefused) {
  for (const std::string other : {"Cam\u00E9ra", "came\u0301ra", "\uFF43am\u00E9ra", "cam\u00E9ra."}) {
    const std::string text =
        R"({"nodes": [{"node_name": "a", "process": "caméra"}, {"node_name": "b", "process": ")" + other +
        R"("}]})";
    EXPECT_THAT(refusal_of([&] { read_topology(text, "r.json"); }),
                HasSubstr("'" + other + "' differs from 'caméra'"));
  }
}

TEST(TopologyFile, ACountMayHaveAPointAndAKeyIsGivenOnce) {
  EXPECT_EQ(read_topology(R"({"nodes": [{"node_name": "a", "number": 2.0}]})", "r.json").nodes.size(), 2U);
  EXPECT_THAT(
      refusal_of([] { read_topology(R"({"nodes": [{"node_name": "a", "number": 2.5}]})", "r.json"); }),
      HasSubstr("'2.5' is not a number of nodes"));
  EXPECT_THAT(refusal_of([] {
                read_topology(R"({"nodes": [{"node_name": "a", "Number": 2, "number": 3}]})", "r.json");
              }),
              HasSubstr("duplicate key 'number'"));
}

}  // namespace
}  // namespace discobench

#include "testapp/zenoh/graph.hpp"

#include "tests/unit/expect.hpp"

namespace discobench::zenoh {
namespace {

v1::Participant with(const std::vector<std::tuple<std::string, bool, bool>>& endpoints) {
  v1::Participant participant;
  for (const auto& [topic, writer, reliable] : endpoints) {
    v1::Endpoint& endpoint = *participant.add_endpoints();
    endpoint.set_topic_name(topic);
    endpoint.set_type_name("pkg/Type");
    endpoint.set_writer(writer);
    endpoint.set_reliable(reliable);
  }
  return participant;
}

std::vector<std::string> tokens_of(const v1::Participant& participant) {
  const Declarations declared(participant, 3);
  std::vector<std::string> tokens{declared.node_token("beef", 0)};
  for (const Entity& entity : declared.entities) {
    tokens.push_back(declared.token("beef", entity, tokens.size()));
  }
  return tokens;
}

TEST(ZenohGraph, AServiceIsOneTokenAndTheGraphTopicIsNone) {
  v1::Participant node = with({{"ros_discovery_info", true, true},
                               {"rq/robot1/lidar/get_parametersRequest", false, true},
                               {"rr/robot1/lidar/get_parametersReply", true, true},
                               {"rt/robot1/scan", true, false}});
  node.add_nodes()->set_name("/robot1/lidar");
  const std::string type = "/pkg%Type/RIHS01_" + std::string(64, '0');
  EXPECT_THAT(
      tokens_of(node),
      testing::ElementsAre(
          "@ros2_lv/3/beef/0/0/NN/%/%robot1/lidar",
          "@ros2_lv/3/beef/0/2/SS/%/%robot1/lidar/%robot1%lidar%get_parameters" + type + "/::,10:,:,:,,",
          "@ros2_lv/3/beef/0/3/MP/%/%robot1/lidar/%robot1%scan" + type + "/2::,10:,:,:,,"));
  EXPECT_EQ(Declarations(node, 3).entities.back().key(3), "3/robot1/scan" + type);
}

TEST(ZenohGraph, CountsThePlansMatchesOnceAndAPublishersOnlyWithARoute) {
  const v1::Participant own = with(
      {{"rt/a", true, true}, {"rt/b", false, true}, {"rq/sRequest", true, true}, {"rr/sReply", false, true}});
  const std::vector<std::string> theirs = tokens_of(with({{"rt/a", false, false},
                                                          {"rt/b", true, false},
                                                          {"rq/sRequest", false, true},
                                                          {"rr/sReply", true, true}}));
  const auto counters = std::make_unique<Counters>();
  Meter meter({counters.get()});
  Tracker tracker(own, false, *counters, meter);
  Graph graph(tracker);
  graph.watch(own, tracker, true);
  for (int twice = 0; twice < 2; ++twice) {
    std::ranges::for_each(theirs, [&](const std::string& token) { graph.token_came(token); });
  }
  EXPECT_EQ(counters->matches, 2);  // The service's. Their publisher is best-effort
  EXPECT_EQ(counters->peers_found, 1);
  EXPECT_EQ(counters->matches_unrouted, 1);
  graph.routed(0, true);
  EXPECT_EQ(counters->matches_unrouted, 0);
  EXPECT_EQ(counters->matches, 3);
  std::ranges::for_each(theirs, [&](const std::string& token) { graph.token_went(token); });
  EXPECT_EQ(counters->matches_lost, 3);
  EXPECT_EQ(counters->peers_lost, 1);
}

}  // namespace
}  // namespace discobench::zenoh

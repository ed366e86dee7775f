#include "testapp/ros/process.hpp"

#include <fmt/format.h>

#include "tests/unit/expect.hpp"

namespace discobench::ros {
namespace {

/// Notes what it is asked to do, and of a graph its size.
struct NotingLayer final : Layer {
  [[nodiscard]] Gid gid() const override { return {}; }
  Gid create(int place) override {
    steps.push_back(fmt::format("endpoint {}", place));
    return {};
  }
  void publish(const Graph& graph) override {
    const std::vector<std::uint8_t> bytes = serialized(graph);
    steps.push_back(fmt::format("{} nodes in {} bytes", rtps::nodes_in_graph({bytes, true}), bytes.size()));
  }
  void publish(int place, const ParameterEvent& event) override {
    steps.push_back(fmt::format("{} of {} by {}", event.parameter, event.node, place));
  }

  std::vector<std::string> steps;
};

class RosProcess : public testing::Test {
 protected:
  v1::Participant participant = from_text<v1::Participant>(R"(
      endpoints { topic_name: "ros_discovery_info" writer: true } endpoints { topic_name: "ros_discovery_info" }
      endpoints { topic_name: "rt/parameter_events" writer: true }
      endpoints { topic_name: "rq/sRequest" } endpoints { topic_name: "rr/sReply" writer: true }
      nodes { name: "/a" first_endpoint: 2 } nodes { name: "/r1/b" first_endpoint: 3 })");
  v1::Ros settings = from_text<v1::Ros>("distro: ROS_DISTRO_JAZZY");
  NotingLayer layer;
  Process process{participant, settings, layer};
};

TEST_F(RosProcess, PublishesItsWholeGraphAfterEachNodeAndEntityAndAServiceIsOne) {
  std::vector<std::uint32_t> counts;
  process.build([&](std::uint32_t nodes) { counts.push_back(nodes); });
  EXPECT_THAT(layer.steps,
              ElementsAre("endpoint 0", "endpoint 1", "1 nodes in 44 bytes", "endpoint 2",
                          "1 nodes in 60 bytes", "use_sim_time of /a by 2", "2 nodes in 84 bytes",
                          "endpoint 3", "endpoint 4", "2 nodes in 116 bytes"));
  EXPECT_THAT(counts, ElementsAre(1, 2));

  layer.steps.clear();
  process.withdraw();
  EXPECT_THAT(layer.steps, ElementsAre("2 nodes in 84 bytes", "1 nodes in 60 bytes", "1 nodes in 44 bytes",
                                       "0 nodes in 20 bytes"));
}

TEST_F(RosProcess, EachParameterEventGoesOutWhereRclpysDoes) {
  participant = from_text<v1::Participant>(R"(
      endpoints { topic_name: "ros_discovery_info" writer: true } endpoints { topic_name: "ros_discovery_info" }
      endpoints { topic_name: "rt/parameter_events" writer: true } endpoints { topic_name: "rt/early" }
      endpoints { topic_name: "rq/a/get_type_descriptionRequest" } endpoints { topic_name: "rt/parameter_events" }
      endpoints { topic_name: "rt/own" } nodes { name: "/a" first_endpoint: 2 declared_parameters: 1 })");
  process.build([](std::uint32_t /*nodes*/) {});
  std::erase_if(layer.steps, [](const std::string& step) { return step.ends_with("bytes"); });
  EXPECT_THAT(layer.steps, ElementsAre("endpoint 0", "endpoint 1", "endpoint 2", "use_sim_time of /a by 2",
                                       "endpoint 3", "start_type_description_service of /a by 2",
                                       "endpoint 4", "endpoint 5", "parameter_0 of /a by 2", "endpoint 6"));
}

TEST_F(RosProcess, ANodeFromACaptureHasItsServicesLastAndStillPublishesEachEventOnce) {
  participant = from_text<v1::Participant>(R"(
      endpoints { topic_name: "ros_discovery_info" writer: true } endpoints { topic_name: "ros_discovery_info" }
      endpoints { topic_name: "rt/parameter_events" writer: true } endpoints { topic_name: "rt/parameter_events" }
      endpoints { topic_name: "rq/a/get_type_descriptionRequest" }
      nodes { name: "/a" first_endpoint: 2 declared_parameters: 1 })");
  process.build([](std::uint32_t /*nodes*/) {});
  std::erase_if(layer.steps, [](const std::string& step) { return !step.ends_with("by 2"); });
  EXPECT_THAT(layer.steps, ElementsAre("use_sim_time of /a by 2", "parameter_0 of /a by 2",
                                       "start_type_description_service of /a by 2"));
}

TEST_F(RosProcess, HumblesIdsAreLonger) {
  settings = from_text<v1::Ros>("distro: ROS_DISTRO_HUMBLE long_gids: true");
  process.build([](std::uint32_t /*nodes*/) {});
  EXPECT_EQ(layer.steps.back(), "2 nodes in 148 bytes");
}

}  // namespace
}  // namespace discobench::ros

// Random topologies, and what would match in them, for the planner's property tests.
#pragma once

#include <array>
#include <string>

#include "manager/plan/topology.hpp"
#include "proto/participant.hpp"
#include "tests/unit/properties.hpp"

namespace discobench {

inline std::uint32_t draw(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

/// Its first node talks to those of the other robots, so that some match crosses participants.
inline Topology random_topology() {
  Topology topology;
  for (std::uint32_t left = draw(1, 4); left > 0; --left) {
    Topology::Node& node = topology.nodes.emplace_back(Topology::Node{"/node" + std::to_string(left)});
    node.process = std::array{"", "a", "b"}[draw(0, 2)];
    for (std::uint32_t ports = draw(0, 3); ports > 0; --ports) {
      node.ports.push_back({"rt", "/topic" + std::to_string(draw(0, 2)), "Type", draw(0, 1) == 1,
                            draw(0, 1) == 1, draw(0, 1) == 1, draw(0, 3) == 0, draw(0, 3) == 0});
    }
  }
  for (const bool writer : {true, false}) {
    topology.nodes.front().ports.push_back({"rt", "/all", "Type", writer, true, false, true});
  }
  return topology;
}

inline void draw_robots(v1::Settings& settings, const Topology& topology, std::uint32_t least) {
  settings.set_topology("robot.json");
  settings.set_robots(draw(least, 4));
  settings.set_composition(static_cast<v1::Composition>(draw(1, 3)));
  settings.set_robot_topics(static_cast<v1::RobotTopics>(draw(1, 2)));
  settings.set_ros_endpoints(draw(0, 3) == 0);
  settings.set_ros_distro(static_cast<v1::RosDistro>(draw(1, 2)));
  settings.set_participants(settings.robots() *
                            static_cast<std::uint32_t>(compose(topology, settings.composition()).size()));
}

/// By the names and the policies that the libraries are given, as the DDS standard has it.
inline bool would_match(const v1::Endpoint& one, const v1::Endpoint& other) {
  const v1::Endpoint& writer = one.writer() ? one : other;
  const v1::Endpoint& reader = one.writer() ? other : one;
  return one.writer() != other.writer() && topic_name(one) == topic_name(other) &&
         type_name(one) == type_name(other) && (writer.reliable() || !reader.reliable()) &&
         (writer.durable() || !reader.durable()) &&
         (writer.manual_liveliness() || !reader.manual_liveliness());
}

}  // namespace discobench

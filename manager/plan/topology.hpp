// A ROS 2 system in the JSON format of iRobot's ros2-performance, as DDS sees it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proto/campaign.pb.h"

namespace discobench {

struct Topology {
  /// One DDS endpoint of a node.
  struct Port {
    std::string prefix;  // ROS 2 puts "rt" before a topic, and "rq" and "rr" before a service's two
    std::string name;    // From its robot's namespace, such as "/scan"
    std::string type;
    bool writer = false;
    bool reliable = true;
    bool durable = false;
    bool absolute = false;  // The name is outside any robot's namespace
  };
  struct Node {
    std::string name;  // With its namespace
    std::vector<Port> ports;
  };

  std::vector<Node> nodes;
};

/// The endpoints of one robot's copy of a node, without their topics' numbers and their matches.
std::vector<v1::Endpoint> endpoints_of(const Topology::Node& node, std::uint32_t robot,
                                       const v1::Settings& settings);

}  // namespace discobench

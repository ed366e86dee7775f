// A ROS 2 system in the JSON format of iRobot's ros2-performance, as DDS sees it.
#pragma once

#include <cstdint>
#include <optional>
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
    std::optional<bool> reliable = true;  // Nothing for `system_default`
    std::optional<bool> durable = false;
    bool absolute = false;  // The name is outside any robot's namespace
    std::optional<bool> manual_liveliness;
    unsigned user_data_size = 0;
  };
  struct Node {
    std::string name;  // With its namespace
    std::vector<Port> ports;
    std::string process;  // Empty if it has one of its own
    unsigned line = 0;
  };

  std::vector<Node> nodes;
  std::optional<bool> ros_endpoints;  // The file's own default for that key
};

/// With what `system_default` stands for on one middleware. Without that, it is reliable and volatile.
Topology with_system_defaults(Topology topology, const v1::Resolution& resolution);

/// The nodes that are one participant.
struct ComposedNodes {
  std::string name;  // Of the node or the process; empty for a whole robot
  std::vector<const Topology::Node*> nodes;
};

std::vector<ComposedNodes> compose(const Topology& topology, v1::Composition composition);

// These give endpoints without their topics' numbers and their matches. Robots count from 1.

/// Those that the topology gives one robot's copy of the nodes.
std::vector<v1::Endpoint> stated_endpoints(const ComposedNodes& composed, std::uint32_t robot,
                                           const v1::Settings& settings);
/// With `ros_endpoints`, adds what ROS 2 gives the nodes and their participant. `space` goes before their
/// names.
void add_ros_endpoints(const ComposedNodes& composed, const std::string& space, const v1::Settings& settings,
                       std::vector<v1::Endpoint>& endpoints);
/// Both kinds.
std::vector<v1::Endpoint> endpoints_of(const ComposedNodes& composed, std::uint32_t robot,
                                       const v1::Settings& settings);

}  // namespace discobench

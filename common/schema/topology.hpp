// A ROS 2 system in the JSON format of iRobot's ros2-performance, as DDS sees it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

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
    std::optional<unsigned> depth;  // Of its history; 0 keeps all
    double period_s = 0;            // Of a publisher that has a rate
    unsigned size = 0;              // Of its serialized samples; 0 if nothing gives that
    unsigned line = 0;

    [[nodiscard]] bool is_of_graph() const { return prefix.empty() && name == "/ros_discovery_info"; }
    [[nodiscard]] bool is_like(const Port& other) const {
      return writer == other.writer && name == other.name && prefix == other.prefix;
    }
  };
  struct Node {
    std::string name;  // With its namespace
    std::vector<Port> ports;
    std::string process;  // Empty if it has one of its own
    unsigned line = 0;
    unsigned declared_parameters = 0;
    std::string computer;  // Empty unless the file names computers
  };

  std::vector<Node> nodes;
  std::optional<bool> ros_endpoints;  // The file's own default for that key
  std::vector<std::string> computers;
  std::set<std::string> unused_keys;  // Those that change nothing that is measured
};

}  // namespace discobench

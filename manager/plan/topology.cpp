#include "manager/plan/workload.hpp"

#include <array>

namespace discobench {
namespace {

v1::Endpoint endpoint_of(const Topology::Port& port, const std::string& robot) {
  v1::Endpoint endpoint;
  endpoint.set_topic_name(port.prefix + (port.absolute ? "" : robot) + port.name);
  endpoint.set_type_name(port.type);
  endpoint.set_writer(port.writer);
  endpoint.set_reliable(port.reliable.value_or(true));
  endpoint.set_durable(port.durable.value_or(false));
  if (port.manual_liveliness) {
    endpoint.set_manual_liveliness(*port.manual_liveliness);
  }
  return endpoint;
}

/// What rclcpp gives every node in ROS 2 Humble, and what its middleware layer gives every participant.
std::vector<Topology::Port> ports_of_ros(const std::string& node) {
  std::vector<Topology::Port> ports{
      {"rt", "/rosout", "rcl_interfaces::msg::dds_::Log_", true, true, true, true}};
  for (const bool writer : {true, false}) {
    ports.push_back(
        {"rt", "/parameter_events", "rcl_interfaces::msg::dds_::ParameterEvent_", writer, true, false, true});
    ports.push_back({"", "ros_discovery_info", "rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_", writer,
                     true, true, true});
  }
  constexpr std::array<std::array<const char*, 2>, 6> services{
      {{"get_parameters", "GetParameters"},
       {"get_parameter_types", "GetParameterTypes"},
       {"set_parameters", "SetParameters"},
       {"set_parameters_atomically", "SetParametersAtomically"},
       {"describe_parameters", "DescribeParameters"},
       {"list_parameters", "ListParameters"}}};
  for (const auto& [service, type] : services) {
    const std::string stem = std::string("rcl_interfaces::srv::dds_::") + type;
    ports.push_back({"rq", node + "/" + service + "Request", stem + "_Request_", false});
    ports.push_back({"rr", node + "/" + service + "Reply", stem + "_Response_", true});
  }
  return ports;
}

}  // namespace

Topology with_system_defaults(Topology topology, const v1::Resolution& resolution) {
  for (Topology::Node& node : topology.nodes) {
    for (Topology::Port& port : node.ports) {
      if (const auto& usual = port.writer ? resolution.writer_default() : resolution.reader_default();
          resolution.has_reader_default()) {
        port.reliable = port.reliable.value_or(usual.reliable());
        port.durable = port.durable.value_or(usual.durable());
      }
    }
  }
  return topology;
}

std::vector<v1::Endpoint> endpoints_of(const Topology::Node& node, std::uint32_t robot,
                                       const v1::Settings& settings) {
  const std::string own = "/robot" + std::to_string(robot + 1);
  std::vector<v1::Endpoint> endpoints;
  for (const Topology::Port& port : node.ports) {
    endpoints.push_back(endpoint_of(port, settings.robot_topics() == v1::ROBOT_TOPICS_SHARED ? "" : own));
  }
  if (settings.ros_endpoints()) {
    for (const Topology::Port& port : ports_of_ros(node.name)) {
      endpoints.push_back(endpoint_of(port, own));  // Nodes have names of their own, whatever they share
    }
  }
  return endpoints;
}

}  // namespace discobench

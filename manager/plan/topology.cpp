#include "manager/plan/topology.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace discobench {
namespace {

v1::Endpoint endpoint_of(const Topology::Port& port, const std::string& robot) {
  v1::Endpoint endpoint;
  endpoint.set_topic_name(port.prefix + (port.absolute ? "" : robot) + port.name);
  endpoint.set_type_name(port.type);
  endpoint.set_writer(port.writer);
  endpoint.set_reliable(port.reliable.value_or(true));
  endpoint.set_durable(port.durable.value_or(false));
  endpoint.set_user_data(std::string(port.user_data_size, 'x'));
  if (port.manual_liveliness) {
    endpoint.set_manual_liveliness(*port.manual_liveliness);
  }
  return endpoint;
}

/// What rclcpp gives every node with its default options: see its node.cpp and time_source.cpp.
std::vector<Topology::Port> ports_of_ros(const std::string& node, v1::RosDistro distro) {
  std::vector<Topology::Port> ports{
      {"rt", "/rosout", "rcl_interfaces::msg::dds_::Log_", true, true, true, true}};
  for (const bool writer : {true, false}) {
    ports.push_back(
        {"rt", "/parameter_events", "rcl_interfaces::msg::dds_::ParameterEvent_", writer, true, false, true});
  }
  const auto serve = [&](const char* service, const std::string& type) {
    ports.push_back({"rq", node + "/" + service + "Request", type + "_Request_", false});
    ports.push_back({"rr", node + "/" + service + "Reply", type + "_Response_", true});
  };
  constexpr std::array<std::array<const char*, 2>, 6> services{
      {{"get_parameters", "GetParameters"},
       {"get_parameter_types", "GetParameterTypes"},
       {"set_parameters", "SetParameters"},
       {"set_parameters_atomically", "SetParametersAtomically"},
       {"describe_parameters", "DescribeParameters"},
       {"list_parameters", "ListParameters"}}};
  for (const auto& [service, type] : services) {
    serve(service, std::string("rcl_interfaces::srv::dds_::") + type);
  }
  if (distro == v1::ROS_DISTRO_JAZZY) {
    serve("get_type_description", "type_description_interfaces::srv::dds_::GetTypeDescription");
  }
  return ports;
}

std::string namespace_of(std::uint32_t robot) {
  return "/robot" + std::to_string(robot);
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

std::vector<ComposedNodes> compose(const Topology& topology, v1::Composition composition) {
  std::vector<ComposedNodes> all;
  std::map<std::string, std::size_t> places;
  for (const Topology::Node& node : topology.nodes) {
    const bool whole = composition == v1::COMPOSITION_ROBOT;
    const bool alone = !whole && (composition != v1::COMPOSITION_PROCESS || node.process.empty());
    const std::string name = alone ? node.name : whole ? "" : node.process;
    const std::size_t place = alone ? all.size() : places.emplace(name, all.size()).first->second;
    (place < all.size() ? all[place] : all.emplace_back(ComposedNodes{name})).nodes.push_back(&node);
  }
  return all;
}

std::vector<v1::Endpoint> stated_endpoints(const ComposedNodes& composed, std::uint32_t robot,
                                           const v1::Settings& settings) {
  const std::string space = settings.robot_topics() == v1::ROBOT_TOPICS_SHARED ? "" : namespace_of(robot);
  std::vector<v1::Endpoint> endpoints;
  for (const Topology::Node* node : composed.nodes) {
    // A list from `ros2 node info` has some of those that ROS 2 adds, and a node has each of them once.
    const std::vector<Topology::Port> added = settings.ros_endpoints()
                                                  ? ports_of_ros(node->name, settings.ros_distro())
                                                  : std::vector<Topology::Port>();
    for (const Topology::Port& port : node->ports) {
      if (std::ranges::none_of(added, [&](const Topology::Port& one) {
            return std::tie(one.writer, one.name, one.prefix) ==
                   std::tie(port.writer, port.name, port.prefix);
          })) {
        endpoints.push_back(endpoint_of(port, space));
      }
    }
  }
  return endpoints;
}

void add_ros_endpoints(const ComposedNodes& composed, const std::string& space, const v1::Settings& settings,
                       std::vector<v1::Endpoint>& endpoints) {
  if (!settings.ros_endpoints()) {
    return;
  }
  // The middleware layer's, once in each participant: see rmw_fastrtps's init_rmw_context_impl.cpp.
  for (const bool writer : {true, false}) {
    endpoints.push_back(
        endpoint_of({"", "ros_discovery_info", "rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_", writer,
                     true, true, true},
                    ""));
  }
  for (const Topology::Node* node : composed.nodes) {
    for (const Topology::Port& port : ports_of_ros(node->name, settings.ros_distro())) {
      endpoints.push_back(endpoint_of(port, space));
    }
  }
  for (v1::Endpoint& endpoint : endpoints) {
    if (settings.ros_distro() == v1::ROS_DISTRO_JAZZY) {
      // Every endpoint announces its type's SHA-256. DDS does not read it, so only its length matters.
      endpoint.set_user_data("typehash=RIHS01_" + std::string(64, '0') + ";");
    }
  }
}

std::vector<v1::Endpoint> endpoints_of(const ComposedNodes& composed, std::uint32_t robot,
                                       const v1::Settings& settings) {
  std::vector<v1::Endpoint> endpoints = stated_endpoints(composed, robot, settings);
  // Nodes have names of their own, whatever they share.
  add_ros_endpoints(composed, namespace_of(robot), settings, endpoints);
  return endpoints;
}

}  // namespace discobench

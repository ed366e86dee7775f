#include "manager/plan/topology.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "common/rtps/ros.hpp"
#include "common/units.hpp"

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
  if (port.depth) {
    endpoint.set_depth(*port.depth);
  }
  return endpoint;
}

/// A server's end of one of the services that `node_services` is about, whether ROS 2 adds it or the file
/// lists it.
bool is_withheld(const Topology::Port& port, const v1::Settings& settings) {
  return settings.has_node_services() && !settings.node_services() &&
         port.prefix == (port.writer ? "rr" : "rq") &&
         (port.type.starts_with("type_description_interfaces::srv::") ||
          (port.type.starts_with("rcl_interfaces::srv::") &&
           port.type.find("Parameter") != std::string::npos));
}

/// What rclcpp gives every node with its default options: see its node.cpp and time_source.cpp. The order is
/// rclpy's. It decides whether a first event finds a reader, after which Fast DDS 2 sends heartbeats for
/// good.
std::vector<Topology::Port> ports_of_ros(const std::string& node, const v1::Settings& settings) {
  if (!settings.ros_endpoints()) {
    return {};
  }
  const auto events = [](bool writer) -> Topology::Port {
    return {"rt", "/parameter_events", "rcl_interfaces::msg::dds_::ParameterEvent_", writer, true, false,
            true};
  };
  std::vector<Topology::Port> ports{
      {"rt", "/rosout", "rcl_interfaces::msg::dds_::Log_", true, true, true, true}, events(true)};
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
  if (settings.ros_distro() >= v1::ROS_DISTRO_JAZZY) {
    serve("get_type_description", "type_description_interfaces::srv::dds_::GetTypeDescription");
  }
  ports.push_back(events(false));
  std::erase_if(ports, [&](const Topology::Port& port) { return is_withheld(port, settings); });
  return ports;
}

/// The middleware layer's, once in each participant: see rmw_fastrtps's init_rmw_context_impl.cpp.
void add_graph(unsigned user_data_size, v1::Participant& participant) {
  for (const bool writer : {true, false}) {
    *participant.add_endpoints() = endpoint_of({.name = std::string(rtps::graph_topic),
                                                .type = "rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_",
                                                .writer = writer,
                                                .durable = true,
                                                .absolute = true,
                                                .user_data_size = user_data_size},
                                               "");
  }
}

/// Begins a node, with what ROS 2 gives it. `space` goes before its name.
void add_node(const Topology::Node& node, const std::string& space, const v1::Settings& settings,
              v1::Participant& participant) {
  v1::Node& added = *participant.add_nodes();
  added.set_name(space + node.name);
  added.set_first_endpoint(participant.endpoints_size());
  added.set_declared_parameters(node.declared_parameters);
  for (const Topology::Port& port : ports_of_ros(node.name, settings)) {
    *participant.add_endpoints() = endpoint_of(port, space);
  }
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
  const auto graph_of = [](const Topology::Node& node) {
    const auto found = std::ranges::find_if(node.ports, &Topology::Port::is_of_graph);
    return found == node.ports.end() ? nullptr : &*found;
  };
  std::map<std::string, const Topology::Port*> graphs;  // By process
  for (const Topology::Node& node : topology.nodes) {
    if (const Topology::Port* graph = graph_of(node); graph != nullptr && !node.process.empty()) {
      graphs[node.process] = graph;
    }
  }
  for (const Topology::Node& node : topology.nodes) {
    const bool whole = composition == v1::COMPOSITION_ROBOT;
    const bool alone = !whole && (composition != v1::COMPOSITION_PROCESS || node.process.empty());
    const std::string name = alone ? node.name : whole ? "" : node.process;
    const std::size_t place = alone ? all.size() : places.emplace(name, all.size()).first->second;
    ComposedNodes& composed = place < all.size() ? all[place] : all.emplace_back(ComposedNodes{name});
    composed.nodes.push_back(&node);
    if (composed.graph == nullptr) {
      composed.graph = node.process.empty() ? graph_of(node) : graphs[node.process];
    }
  }
  return all;
}

std::vector<v1::Endpoint> stated_endpoints(const ComposedNodes& composed, std::uint32_t robot,
                                           const v1::Settings& settings) {
  const std::string space = settings.robot_topics() == v1::ROBOT_TOPICS_SHARED ? "" : namespace_of(robot);
  std::vector<v1::Endpoint> endpoints;
  for (const Topology::Node* node : composed.nodes) {
    // A list from `ros2 node info` has some of those that ROS 2 adds, and a node has each of them once.
    const std::vector<Topology::Port> added = ports_of_ros(node->name, settings);
    for (const Topology::Port& port : node->ports) {
      if (!port.is_of_graph() && !is_withheld(port, settings) &&
          std::ranges::none_of(added, [&](const Topology::Port& one) { return one.is_like(port); })) {
        v1::Endpoint& endpoint = endpoints.emplace_back(endpoint_of(port, space));
        if (settings.data() && port.period_s > 0) {
          endpoint.mutable_flow()->set_period_ns(to_duration(port.period_s).count());
          endpoint.mutable_flow()->set_size(port.size);
        }
      }
    }
  }
  return endpoints;
}

v1::Participant participant_of(const ComposedNodes& composed, std::uint32_t robot,
                               const v1::Settings& settings) {
  v1::Participant participant;
  const bool is_ros = settings.ros_endpoints() || composed.graph != nullptr;
  if (is_ros) {
    add_graph(composed.graph != nullptr ? composed.graph->user_data_size : 0, participant);
  }
  for (const Topology::Node* node : composed.nodes) {
    if (is_ros) {
      add_node(*node, namespace_of(robot), settings, participant);  // Whatever topics the robots share
    }
    std::ranges::move(stated_endpoints({.nodes = {node}}, robot, settings),
                      RepeatedFieldBackInserter(participant.mutable_endpoints()));
  }
  return participant;
}

v1::Participant bridge_node(std::uint32_t robot, v1::Settings settings) {
  settings.set_ros_endpoints(true);
  v1::Participant participant;
  add_graph(0, participant);
  add_node({"/domain_bridge"}, namespace_of(robot), settings, participant);
  auto& endpoints = *participant.mutable_endpoints();
  endpoints.erase(std::ranges::remove_if(endpoints,
                                         [](const v1::Endpoint& one) {
                                           const std::string& topic = one.topic_name();
                                           return topic != rtps::graph_topic && topic != rtps::rosout_topic &&
                                                  (topic != rtps::parameter_events_topic || one.writer());
                                         })
                      .begin(),
                  endpoints.end());
  return participant;
}

v1::Participant participant_of(const Topology::Node& node, const std::vector<v1::Endpoint>& stated,
                               const v1::Settings& settings) {
  v1::Participant participant;
  if (settings.ros_endpoints()) {
    add_graph(0, participant);
    add_node(node, "", settings, participant);
  }
  participant.mutable_endpoints()->Add(stated.begin(), stated.end());
  return participant;
}

}  // namespace discobench

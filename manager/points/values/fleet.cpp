#include "manager/points/values/fleet.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <functional>

#include "common/program/user_file.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/campaign/topology_file.hpp"
#include "manager/plan/crowd.hpp"
#include "manager/plan/workload.hpp"

namespace discobench {
namespace {

/// Fitted to rclpy on 2 AMD EPYC cores: see docs/ros2.md.
constexpr double usual_endpoint_interval_s = 0.0005;

template <typename Condition>
bool any_port(const Topology& topology, Condition condition) {
  return std::ranges::any_of(
      topology.nodes, [&](const Topology::Node& node) { return std::ranges::any_of(node.ports, condition); });
}

/// A capture's topology has all the endpoints of its system, and one without ROS 2's names is no ROS 2
/// system.
bool lacks_ros_endpoints(const Topology& topology) {
  return topology.ros_endpoints.value_or(
      !any_port(topology, std::mem_fn(&Topology::Port::is_of_graph)) &&
      (any_port(topology, [](const Topology::Port& port) { return !port.prefix.empty(); }) ||
       !any_port(topology, [](const Topology::Port& /*port*/) { return true; })));
}

/// `has_graph` is true for a file that lists ROS 2's own endpoints.
void complete_ros(v1::Settings& settings, bool by_default, bool has_graph) {
  if (!settings.has_ros_endpoints()) {
    settings.set_ros_endpoints(by_default || (settings.has_ros_distro() && !has_graph));
  }
  if ((!settings.ros_endpoints() && !has_graph) || settings.has_app()) {
    settings.clear_endpoint_interval();
    settings.clear_node_services();
  } else if (!settings.has_endpoint_interval()) {
    settings.set_endpoint_interval(usual_endpoint_interval_s);
  }
}

/// A group without a topology, beside robots: each of its participants is a node.
void complete_plain(v1::Settings& group, const v1::Settings& campaign) {
  group.clear_robot_topics();
  group.clear_composition();
  complete_ros(group, campaign.ros_endpoints(), false);
}

void complete_computers(v1::Settings& settings, const TopologyFile& file) {
  const std::vector<std::string>& computers = file.topology.computers;
  if (settings.has_uplink()) {
    const auto found = std::ranges::find(computers, fold(settings.uplink()), fold);
    if (found == computers.end()) {
      throw BadKey(
          "uplink",
          fmt::format("no node of {} is on a computer called {}", file.path, quote(settings.uplink())),
          computers.empty() ? R"(give its nodes a "computer" each, or leave the key out)"
                            : suggestion(settings.uplink(), computers));
    }
    settings.set_uplink(*found);
  } else if (!computers.empty()) {
    settings.set_uplink(computers.front());
  }
  computers.size() > 1 ? settings.set_routed(settings.routed()) : settings.clear_routed();
}

void complete_data(v1::Settings& settings, const TopologyFile& file) {
  if (!any_port(file.topology, [](const Topology::Port& port) { return port.period_s > 0; })) {
    settings.clear_data();
    return;
  }
  settings.set_data(settings.data() || !settings.has_data());
  for (const Topology::Node& node : file.topology.nodes) {
    for (const Topology::Port& port : node.ports) {
      if (settings.data() && port.period_s > 0 && port.size == 0) {
        throw bad_input(
            {file.path, port.line},
            fmt::format("the node {} publishes {} at a rate, and nothing gives the size of its samples",
                        quote(node.name), quote(port.name.substr(port.absolute ? 0 : 1))),
            "give it a `msg_size` in bytes, or measure discovery alone with `data: false`");
      }
    }
  }
}

TopologyFile read_topology_file(const std::string& path, const Origin& origin) {
  TopologyFile file{.text = read_user_file(path, origin, largest_topology_mebibytes), .path = path};
  file.topology = read_topology(file.text, path);
  file.names_processes = std::ranges::any_of(
      file.topology.nodes, [](const Topology::Node& node) { return !node.process.empty(); });
  file.has_ros_endpoints = any_port(file.topology, std::mem_fn(&Topology::Port::is_of_graph));
  return file;
}

}  // namespace

Topologies topologies_of(const std::vector<GroupSetup>& groups) {
  Topologies topologies;
  for (const GroupSetup& group : groups) {
    topologies.push_back(group.fleet ? &group.fleet->topology : nullptr);
  }
  return topologies;
}

std::shared_ptr<const TopologyFile> Fleets::file_of(const PointRequest& request) {
  const std::string path = request.locate("topology", request.settings.topology()).string();
  auto& file = files_[path];
  if (!file) {
    file = std::make_shared<TopologyFile>(read_topology_file(path, request.origin("topology")));
  }
  return file;
}

void Fleets::count_computers(PointRequest& point) {
  for (std::uint32_t group = 0; group < group_count(point.settings); ++group) {
    v1::Settings& own =
        group == 0 ? point.settings : *point.settings.mutable_groups(static_cast<int>(group) - 1);
    if (const std::size_t computers =
            own.has_topology() ? file_of(request_of_group(point, group))->topology.computers.size() : 0;
        computers > 1) {
      own.set_computers(static_cast<std::uint32_t>(computers));
    }
  }
}

std::shared_ptr<const TopologyFile> Fleets::complete(PointRequest& request, const PointRequest* campaign) {
  v1::Settings& settings = request.settings;
  if (!settings.has_topology()) {
    settings.clear_uplink();
    settings.clear_routed();
    settings.clear_data();
    if (campaign != nullptr && counts_robots(campaign->settings) && !is_launcher(settings)) {
      complete_plain(settings, campaign->settings);
    } else {
      settings.clear_endpoint_interval();
      settings.clear_node_services();
    }
    return nullptr;
  }
  const std::shared_ptr<const TopologyFile> file = file_of(request);
  complete_computers(settings, *file);
  complete_data(settings, *file);
  settings.set_robots(std::max(1U, settings.robots()));
  settings.set_robot_topics(settings.has_robot_topics() ? settings.robot_topics() : v1::ROBOT_TOPICS_PRIVATE);
  complete_ros(settings, lacks_ros_endpoints(file->topology), file->has_ros_endpoints);
  if (!settings.has_composition()) {
    settings.set_composition(file->names_processes ? v1::COMPOSITION_PROCESS : v1::COMPOSITION_NODE);
  }
  const std::size_t nodes = compose(file->topology, settings.composition()).size();
  const double most = rules_of(find_key("participants")).max();
  if (static_cast<double>((settings.robots() + all_joining(settings)) * nodes) > most) {
    throw BadKey(largest_crowd(settings).key,
                 fmt::format("the robots' nodes are past the limit of {} participants", most),
                 "use fewer robots");
  }
  settings.set_participants(static_cast<std::uint32_t>(settings.robots() * nodes));
  request.origins["participants"] = request.origin("robots");
  return file;
}

std::shared_ptr<const TopologyFile> Fleets::specialise(const TopologyFile& file,
                                                       const v1::Resolution& resolution) {
  auto& special = specialised_[{&file, fmt::format("{} {} / {}", resolution.has_reader_default(),
                                                   resolution.writer_default().ShortDebugString(),
                                                   resolution.reader_default().ShortDebugString())}];
  if (!special) {
    TopologyFile made = file;
    made.topology = with_system_defaults(file.topology, resolution);
    special = std::make_shared<TopologyFile>(std::move(made));
  }
  return special;
}

std::uint64_t Fleets::check(const v1::Settings& settings, const std::vector<GroupSetup>& groups,
                            const SecurityLevel& security) {
  const std::uint32_t first = settings.robots() / settings.domains();  // Of the smallest domain
  std::uint64_t endpoints = 0;
  std::uint32_t robots = 0;
  std::string identity = fmt::format("{};", settings.domains());
  for (std::uint32_t group = 0; group < groups.size(); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    const std::string kind =
        fmt::format("{} {} {} {} {} {} {}", fmt::ptr(groups[group].fleet.get()), fmt::ptr(&security),
                    int{own.robot_topics()}, own.ros_endpoints(), int{own.ros_distro()},
                    int{own.composition()}, own.has_node_services() && !own.node_services());
    identity += fmt::format("{} {};", kind, group == 0 ? std::min(first, 2U) : own.participants());
    if (!groups[group].fleet) {
      continue;
    }
    Checked& checked = checked_[kind];
    const std::uint32_t count =
        share(own.robots(), own.domains(), 0) + share(all_joining(own), own.domains(), 0);
    const auto parts = compose(groups[group].fleet->topology, own.composition());
    if (checked.endpoints_per_robot == 0) {
      for (const ComposedNodes& part : parts) {
        checked.endpoints_per_robot += participant_of(part, 1, own).endpoints_size();
      }
    }
    robots += own.robots() + all_joining(own);
    endpoints += count * checked.endpoints_per_robot;
    check_fleet_endpoints(settings, endpoints);
    for (; security.governance && checked.robots_covered < robots; ++checked.robots_covered) {
      for (const ComposedNodes& part : parts) {
        const v1::Participant participant = participant_of(part, checked.robots_covered + 1, own);
        for (const v1::Endpoint& endpoint : participant.endpoints()) {
          security.check_topic(endpoint.topic_name());
        }
      }
    }
  }
  if (robots > 0 && planned_.insert(identity).second) {
    v1::Settings few = settings;
    if (settings.has_topology()) {
      few.set_robots(std::min(first, 2U) * settings.domains());
      few.set_participants(few.robots() * participants_per_robot(settings));
    }
    few.set_late_joiners(0);
    few.clear_steps();
    populate(few, topologies_of(groups), settings.domains() - 1);
  }
  return endpoints;
}

}  // namespace discobench

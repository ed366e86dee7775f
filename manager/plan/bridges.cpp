#include "manager/plan/bridges.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "common/rtps/ros.hpp"
#include "common/schema/groups.hpp"
#include "manager/plan/topology.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// Those of the file that begin with a slash, but for the ones that ROS 2 gives every node.
std::set<std::string> carried_topics(const Topologies& topologies) {
  std::set<std::string> names;
  for (const Topology* topology : topologies) {
    for (const Topology::Node& node :
         topology != nullptr ? std::span(topology->nodes) : std::span<const Topology::Node>()) {
      for (const Topology::Port& port : node.ports) {
        if (const std::string name = port.prefix + port.name; port.absolute && !port.is_of_graph() &&
                                                              name != rtps::rosout_topic &&
                                                              name != rtps::parameter_events_topic) {
          names.insert(name);
        }
      }
    }
  }
  return names;
}

/// A bridge takes its policies from a topic's writers: its reader matches each, and its writer offers all
/// that any does.
struct Carrier {
  explicit Carrier(const v1::Endpoint& first) : reader(first), writer(first) {
    reader.set_writer(false);
    for (v1::Endpoint* own : {&reader, &writer}) {
      if (own->has_flow()) {
        own->mutable_flow()->clear_period_ns();
      }
    }
  }

  void add(const v1::Endpoint& other) {
    reader.set_reliable(reader.reliable() && other.reliable());
    reader.set_durable(reader.durable() && other.durable());
    reader.set_manual_liveliness(reader.manual_liveliness() && other.manual_liveliness());
    writer.set_reliable(writer.reliable() || other.reliable());
    writer.set_durable(writer.durable() || other.durable());
    writer.set_manual_liveliness(writer.manual_liveliness() || other.manual_liveliness());
  }

  v1::Endpoint reader;
  v1::Endpoint writer;
};

class Bridger {
 public:
  Bridger(const Population& population, const std::set<std::string>& carried) {
    for (const PlannedParticipant& one : population.members) {
      for (const v1::Endpoint& endpoint : one.participant.endpoints()) {
        numbers_[endpoint.topic_name()] = endpoint.topic();
        if (endpoint.writer() && carried.contains(endpoint.topic_name())) {
          carriers_.try_emplace(endpoint.topic_name(), endpoint).first->second.add(endpoint);
        }
      }
    }
  }

  /// The participant within the robot's domain, or the other.
  [[nodiscard]] PlannedParticipant end_of(std::span<const PlannedParticipant> robot, bool is_within,
                                          const v1::Settings& own) const {
    const PlannedParticipant& first = robot.front();
    const bool is_ros = std::ranges::any_of(robot, is_ros_process, &PlannedParticipant::participant);
    PlannedParticipant end{.participant = is_ros ? bridge_node(first.robot, own) : v1::Participant(),
                           .group = first.group,
                           .robot = first.robot,
                           .node = "/domain_bridge",
                           .computer = own.uplink(),
                           .is_in_fleets_domain = !is_within,
                           .phase = first.phase};
    // A topology from a capture may lack some of ROS 2's topics.
    auto& endpoints = *end.participant.mutable_endpoints();
    endpoints.erase(
        std::ranges::remove_if(endpoints,
                               [&](const v1::Endpoint& one) { return !numbers_.contains(one.topic_name()); })
            .begin(),
        endpoints.end());
    for (v1::Endpoint& endpoint : endpoints) {
      endpoint.set_topic(numbers_.at(endpoint.topic_name()));
    }
    std::set<std::pair<std::string, bool>> ways;  // Each topic, and whether it leaves the robot
    for (const PlannedParticipant& one : robot) {
      for (const v1::Endpoint& endpoint : one.participant.endpoints()) {
        if (carriers_.contains(endpoint.topic_name())) {
          ways.emplace(endpoint.topic_name(), endpoint.writer());
        }
      }
    }
    for (const auto& [topic, leaves] : ways) {
      *endpoints.Add() = leaves == is_within ? carriers_.at(topic).reader : carriers_.at(topic).writer;
    }
    end.participant.set_bridges(true);
    return end;
  }

 private:
  std::map<std::string, std::uint32_t> numbers_;
  std::map<std::string, Carrier> carriers_;
};

}  // namespace

std::set<std::string> add_bridges(Population& population, const v1::Settings& settings,
                                  const Topologies& topologies) {
  if (!uses_discovery(settings, v1::DISCOVERY_DOMAIN_PER_ROBOT)) {
    return {};
  }
  std::set<std::string> carried = carried_topics(topologies);
  const Bridger bridger(population, carried);
  std::vector<PlannedParticipant> all;
  for (auto first = population.members.begin(); first != population.members.end();) {
    const std::span robot(
        first, std::find_if(first, population.members.end(),
                            [&](const PlannedParticipant& one) { return one.robot != first->robot; }));
    const v1::Settings own = settings_of_group(settings, first->group);
    const bool has_own_domain = first->robot > 0 && own.discovery() == v1::DISCOVERY_DOMAIN_PER_ROBOT;
    for (const PlannedParticipant& one : robot) {
      all.emplace_back(one).is_in_fleets_domain = !has_own_domain;
    }
    if (has_own_domain) {
      all.insert(all.end(), {bridger.end_of(robot, true, own), bridger.end_of(robot, false, own)});
    }
    first += std::ssize(robot);
  }
  population.members = std::move(all);
  return carried;
}

}  // namespace discobench

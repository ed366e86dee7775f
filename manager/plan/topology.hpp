// From a topology's nodes to participants and their endpoints.
#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "common/schema/topology.hpp"
#include "proto/campaign.pb.h"

namespace discobench {

/// With what `system_default` stands for on one middleware. Without that, it is reliable and volatile.
Topology with_system_defaults(Topology topology, const v1::Resolution& resolution);

/// The nodes that are one participant.
struct ComposedNodes {
  std::string name;  // Of the node or the process; empty for a whole robot
  std::vector<const Topology::Node*> nodes;
  const Topology::Port* graph =
      nullptr;  // One of the graph's, if the file lists those for a process of these
};

std::vector<ComposedNodes> compose(const Topology& topology, v1::Composition composition);

// These give endpoints without their topics' numbers and their matches. Robots count from 1.

/// Those that the topology gives one robot's copy of the nodes.
std::vector<v1::Endpoint> stated_endpoints(const ComposedNodes& composed, std::uint32_t robot,
                                           const v1::Settings& settings);
/// A robot's participant, with all its endpoints, and with its nodes if it is a ROS 2 process.
v1::Participant participant_of(const ComposedNodes& composed, std::uint32_t robot,
                               const v1::Settings& settings);
/// The node of a robot's bridge, which has no parameters.
v1::Participant bridge_node(std::uint32_t robot, v1::Settings settings);
/// One that is part of no robot. With `ros_endpoints`, it is a process with this one node.
v1::Participant participant_of(const Topology::Node& node, const std::vector<v1::Endpoint>& stated,
                               const v1::Settings& settings);

}  // namespace discobench

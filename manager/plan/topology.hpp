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

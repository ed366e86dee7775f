// Which endpoints a point's participants have, and which of them must match. All of it is pure.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "proto/campaign.pb.h"

namespace discobench {

// A ROS 2 system in the JSON format of iRobot's ros2-performance, as DDS sees it.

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
  };
  struct Node {
    std::string name;  // With its namespace
    std::vector<Port> ports;
  };

  std::vector<Node> nodes;
};

/// With what `system_default` stands for on one middleware. Without that, it is reliable and volatile.
Topology with_system_defaults(Topology topology, const v1::Resolution& resolution);

/// The endpoints of one robot's copy of a node, without their topics' numbers and their matches.
std::vector<v1::Endpoint> endpoints_of(const Topology::Node& node, std::uint32_t robot,
                                       const v1::Settings& settings);

/// The size of part `index` when `total` is split into `parts` as evenly as can be, larger first.
std::uint32_t share(std::uint32_t total, std::uint32_t parts, std::uint32_t index);

/// Fills in the workload keys that were left out with the values that apply.
void complete_workload(v1::Settings& settings);

/// Throws bad input if the keys make no workload. With a topology, `populate` tells.
void check_workload(const v1::Settings& settings);

/// Throws bad input if a domain cannot have that many.
void check_fleet_endpoints(const v1::Settings& settings, std::uint64_t endpoints);

/// These three leave the late joiners out.
std::uint32_t largest_domain(const v1::Settings& settings);
std::uint32_t topics_in_largest_domain(const v1::Settings& settings);
std::uint64_t endpoints_in_largest_domain(const v1::Settings& settings);

std::uint32_t servers_in_domain(const v1::Settings& settings);

/// In participants, where the key counts robots.
std::uint32_t joiners_in_domain(const v1::Settings& settings, std::uint32_t number);
std::uint32_t all_joiners(const v1::Settings& settings);

/// Whether two endpoints of one topic are a writer and a reader whose own policies agree.
bool can_match(const v1::Endpoint& one, const v1::Endpoint& other);

/// One domain's participants, with their endpoints and matches. The late joiners come last.
struct Population {
  std::vector<v1::Participant> members;
  bool has_incompatible_pairs = false;
};

/// For the domain at this place among the point's. `topology` is null unless the settings name one.
Population populate(const v1::Settings& settings, const Topology* topology, std::uint32_t number);

/// Static discovery describes each kind of endpoint once: a topic's writer, its second writer within
/// one participant, and so on. This numbers the kinds, and lists them in the domain.
void catalogue_endpoints(std::span<v1::Participant> members, v1::Domain& domain);

}  // namespace discobench

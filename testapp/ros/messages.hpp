// What a ROS 2 process publishes as it starts.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace discobench::ros {

/// A GUID.
using Gid = std::array<std::uint8_t, 16>;

/// rmw_dds_common/msg/ParticipantEntitiesInfo: all that one process has.
struct Graph {
  struct Node {
    std::string space;
    std::string name;
    // Their ids, one after the other.
    std::vector<std::uint8_t> readers;
    std::vector<std::uint8_t> writers;
  };

  void append(const Gid& gid, std::vector<std::uint8_t>& ids) const;

  std::size_t gid_size = 0;
  Gid participant{};
  std::vector<Node> nodes;
};

/// rcl_interfaces/msg/ParameterEvent, for one new parameter that is a flag.
struct ParameterEvent {
  std::string node;
  std::string parameter;
};

// As CDR in this machine's byte order, without the encapsulation.
std::vector<std::uint8_t> serialized(const Graph& graph);
std::vector<std::uint8_t> serialized(const ParameterEvent& event);

}  // namespace discobench::ros

// A captured system as a topology file: a process for each participant, with its nodes and all their
// endpoints.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "monitor/captures/findings/analysis.hpp"

namespace discobench::captures {

/// The endpoints that each participant had at one instant, in the order in which it made them. By its place.
using Processes = std::map<std::size_t, std::vector<const Endpoint*>>;

struct Selection {
  Processes processes;
  std::vector<std::string> warnings;  // Where it differs from what was captured
};

/// Of the participants at these addresses, or of all. Throws bad input if they announced no endpoint.
Selection select_processes(const Analysis& analysis, const std::vector<std::string>& addresses);

/// The one that most of their ROS 2 nodes are in, as "robot1/"; or empty.
std::string namespace_of(const Processes& processes);

/// The rest of a system whose hosts each get a topology.
struct Elsewhere {
  std::map<std::string, std::string> namespaces;  // Those of other hosts, with what a run calls them
  std::set<std::string> topics;
};

struct CapturedTopology {
  std::string json;  // With the processes in the order in which they started
  std::string kind;  // The same for robots that are alike
  std::size_t nodes = 0;
  std::size_t endpoints = 0;
  std::vector<std::string> warnings;
};

CapturedTopology topology_of(const Analysis& analysis, const Processes& processes,
                             const Elsewhere& elsewhere = {});

}  // namespace discobench::captures

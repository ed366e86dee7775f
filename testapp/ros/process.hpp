// What a ROS 2 process does once it has its participant, on any middleware. docs/ros2.md describes it.
#pragma once

#include <chrono>
#include <functional>

#include "testapp/ros/layer.hpp"

namespace discobench::ros {

class Process {
 public:
  /// All three must outlast it.
  Process(const v1::Participant& participant, const v1::Ros& settings, Layer& layer)
      : participant_(participant), settings_(settings), layer_(layer) {}

  /// Makes the nodes and their endpoints, one by one. `listed` is told the count of nodes as it grows.
  void build(const std::function<void(std::uint32_t)>& listed);
  /// Takes them off the graph again, the last first, before the participant goes.
  void withdraw();

 private:
  /// Those of the last node, until that place, and its parameter events.
  void add_entities(const v1::Node& node, int end);
  /// A publisher, a subscription, or both halves of a service. Gives the place after it.
  int add_entity(int place, int end);
  void work();

  const v1::Participant& participant_;
  const v1::Ros& settings_;
  Layer& layer_;
  Graph graph_;
  std::chrono::steady_clock::time_point due_;               // Of the last endpoint
  std::vector<std::vector<std::pair<int, int>>> entities_;  // For each node: their places, from and until
};

}  // namespace discobench::ros

// What marks a ROS 2 process on the wire.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/rtps/rtps.hpp"

namespace discobench::rtps {

inline constexpr std::string_view graph_topic = "ros_discovery_info";
inline constexpr std::string_view parameter_events_topic = "rt/parameter_events";
inline constexpr std::string_view rosout_topic = "rt/rosout";

/// The nodes that a sample of the graph lists. `sample` follows its encapsulation, and may be only the start.
inline std::uint32_t nodes_in_graph(const Fields& sample) {
  // The participant's id comes first. Humble's has 8 further bytes, which are zeros.
  return sample.u32(16) != 0 ? sample.u32(16) : sample.u32(24);
}

/// What ROS 2 calls the topic or the service that this topic of DDS belongs to. Any other keeps its name.
inline std::string_view ros_name_of(std::string_view topic) {
  for (const auto& [prefix, suffix] :
       {std::pair<std::string_view, std::string_view>("rt/", ""), {"rq/", "Request"}, {"rr/", "Reply"}}) {
    if (topic.starts_with(prefix) && topic.ends_with(suffix) && topic.size() > 3 + suffix.size()) {
      return topic.substr(2, topic.size() - 2 - suffix.size());
    }
  }
  return topic;
}

/// Whether ROS 2 gives it to every node or process, whatever the user's code does. The name is ROS 2's.
inline bool is_of_every_node(std::string_view name) {
  return name == graph_topic || name == ros_name_of(parameter_events_topic) ||
         name == ros_name_of(rosout_topic);
}

/// A node gives its name away in the requests of its parameter services, and of that for its types.
inline std::optional<std::string> node_that_serves(std::string_view topic) {
  for (const std::string_view service :
       {"/describe_parametersRequest", "/get_parametersRequest", "/get_type_descriptionRequest"}) {
    if (topic.starts_with("rq/") && topic.ends_with(service) && topic.size() > 3 + service.size()) {
      return std::string(topic.substr(2, topic.size() - 2 - service.size()));
    }
  }
  return std::nullopt;
}

}  // namespace discobench::rtps

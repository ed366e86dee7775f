// What a middleware does for a ROS 2 process, in the place of its rmw layer, and what all those layers share.
#pragma once

#include <string>
#include <string_view>

#include "common/rtps/ros.hpp"
#include "proto/participant.pb.h"
#include "testapp/ros/messages.hpp"

namespace discobench::ros {

// Places among a participant's endpoints.
inline constexpr int graph_writer = 0;
inline constexpr int graph_reader = 1;

/// Its reader of the graph tells the tracker of each process's nodes.
class Layer {
 public:
  virtual ~Layer() = default;
  /// The participant's.
  [[nodiscard]] virtual Gid gid() const = 0;
  /// DDS knows of no nodes.
  virtual void create_node(int /*place*/) {}
  /// Endpoints are made in the order of their places.
  virtual Gid create(int place) = 0;
  virtual void publish(const Graph& graph) = 0;
  virtual void publish(int place, const ParameterEvent& event) = 0;
};

inline constexpr std::string_view enclave_user_data = "enclave=/;";

/// Whether it is one of a service's two.
inline bool is_of_service(const v1::Endpoint& endpoint) {
  return endpoint.topic_name().starts_with("rq/") || endpoint.topic_name().starts_with("rr/");
}

/// 0 keeps all.
inline int history_depth(const v1::Endpoint& endpoint) {
  const std::string& topic = endpoint.topic_name();
  if (endpoint.has_depth()) {
    return static_cast<int>(endpoint.depth());
  }
  if (topic == rtps::graph_topic) {
    return endpoint.writer() ? 1 : 0;
  }
  if (topic == rtps::parameter_events_topic || topic == rtps::rosout_topic) {
    return 1000;
  }
  return topic.ends_with("/_action/status") ? 1 : 10;
}

/// `own` is the layer's part. From Jazzy on, the type's SHA-256 follows, of which only the length matters. A
/// topology may state more.
inline std::string user_data(const v1::Endpoint& endpoint, v1::RosDistro distro, std::string own = {}) {
  if (distro >= v1::ROS_DISTRO_JAZZY) {
    own += "typehash=RIHS01_" + std::string(64, '0') + ";";
  }
  return own.size() >= endpoint.user_data().size() ? own : endpoint.user_data();
}

}  // namespace discobench::ros

// What a folder under testapp/ implements to become a test application.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "proto/participant.hpp"
#include "proto/participant.pb.h"
#include "tap/protection.hpp"
#include "testapp/core/tracker.hpp"
#include "testapp/exchange/sample.hpp"
#include "testapp/ros/layer.hpp"

namespace discobench::middleware {

/// Its library and what that supports. The core refuses a configuration outside of this.
v1::Description describe();

/// What the configuration comes to, with no traffic. Throws bad input for an unusable QoS file.
v1::Resolution resolve(const v1::Configuration& configuration);

/// Endpoints that carry samples: those of a latency or throughput test, or a probe's.
struct SampleEndpoints {
  const v1::Assignment& assignment;  // Has them, and their Exchange
  Tracker& tracker;
  exchange::Channel& channel;
};

struct Controls {
  std::function<void()> enable;
  std::function<void()> leave;        // Deletes the participant as an application would, which says goodbye
  std::shared_ptr<ros::Layer> layer;  // Makes the endpoints of a ROS 2 process, once it is enabled
};

/// Does all that can be done in silence. It is called for each participant of the process, with that one as
/// `assignment.participant`. Unless it is told to leave, nothing is torn down: the agent kills the process.
/// In a latency or throughput test, `samples` are its only endpoints. A ROS 2 process has none of its own
/// yet. Each endpoint that has a `flow` is connected to `data`, by its place.
Controls prepare(const v1::Assignment& assignment, Tracker& tracker, exchange::Channel& data,
                 const std::optional<SampleEndpoints>& samples);

/// What the core must do for this library.
struct Needs {
  bool packed_batches = false;                 // It cannot batch samples, so the application packs them
  bool one_secure_datagram_at_a_time = false;  // Its security is not thread-safe
  bool streams = false;                        // It uses TCP, whatever `transport` says
};
extern const Needs needs;

/// The libraries write "no limit" as a huge number, which is left out.
inline void add_ceiling(v1::Resolution& resolution, v1::Resolution::Ceiling::Count count, std::uint64_t most,
                        const std::string& setting) {
  if (most < std::numeric_limits<std::int32_t>::max()) {
    v1::Resolution::Ceiling& ceiling = *resolution.add_ceilings();
    ceiling.set_count(count);
    ceiling.set_most(static_cast<std::uint32_t>(most));
    ceiling.set_setting(setting);
  }
}

inline std::uint32_t first_port(const v1::Domain& domain) {
  return port::base + (domain.port_gain() * domain.id());
}

/// Where the participant with this id receives discovery traffic.
inline std::uint32_t unicast_port(const v1::Domain& domain, std::uint32_t id) {
  return first_port(domain) + port::unicast_offset + (port::participant_gain * id);
}

/// The largest message that still fits in a datagram once the tap has protected it.
inline constexpr std::uint32_t max_protected_message = 65500 - Protector::max_overhead;

}  // namespace discobench::middleware

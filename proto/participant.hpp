// What follows from the messages of participant.proto.
#pragma once

#include <algorithm>
#include <string>
#include "proto/counters.hpp"
#include "proto/participant.pb.h"

namespace discobench {

inline std::string topic_name(const v1::Endpoint& endpoint) {
  return endpoint.topic_name().empty() ? topic_name(endpoint.topic()) : endpoint.topic_name();
}

inline std::string type_name(const v1::Endpoint& endpoint) {
  return endpoint.type_name().empty() ? "discobench::Sample" : endpoint.type_name();
}

/// The index of the first participant in its place, whose identity it has.
inline std::uint32_t original_of(const v1::Participant& participant) {
  return participant.has_successor_of() ? participant.successor_of() : participant.index();
}

/// A server's client is not told how many peers there are, but has at least its server.
inline std::uint32_t peers_to_authenticate(const v1::Participant& participant) {
  return std::max(1U, participant.peers_expected());
}

inline bool is_by_wire(const v1::Configuration& configuration) {
  return configuration.quiet_ns() > 0;
}

/// A server is timed by nothing, so nobody reads its wire.
inline bool is_by_wire(const v1::Configuration& configuration, const v1::Participant& participant) {
  return is_by_wire(configuration) && !participant.server();
}

/// How many blocks of counters its process has.
inline int blocks_of(const v1::Assignment& assignment) {
  return assignment.configuration().launcher() ? most_launched : 1 + assignment.siblings_size();
}

inline bool is_ros_process(const v1::Participant& participant) {
  return !participant.nodes().empty();
}

/// Whether the wire tap sees this transport's traffic between hosts.
inline bool is_udp(v1::Transport transport) {
  return transport == v1::TRANSPORT_UNSPECIFIED || transport == v1::TRANSPORT_UDP4 ||
         transport == v1::TRANSPORT_UDP6 || transport == v1::TRANSPORT_UDP4_PLUS_SHM;
}

inline bool is_tcp(v1::Transport transport) {
  return transport == v1::TRANSPORT_TCP || transport == v1::TRANSPORT_TLS;
}

/// `topic` is a place in `probe_topics`.
inline v1::Endpoint probe_endpoint(std::uint32_t topic, bool writer) {
  v1::Endpoint endpoint;
  endpoint.set_topic(topic);
  endpoint.set_writer(writer);
  endpoint.set_topic_name(probe_topics.at(topic));
  endpoint.set_type_name("discobench::Payload");
  endpoint.set_reliable(false);
  endpoint.set_durable(false);
  return endpoint;
}

}  // namespace discobench

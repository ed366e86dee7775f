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

inline bool meets(const v1::Reach& one, const v1::Reach& other) {
  const auto finds = [](const v1::Reach& from, const v1::Reach& to) {
    return std::ranges::find_first_of(from.announces_in(), to.heard_in()) != from.announces_in().end();
  };
  return one.heard_in().empty() || finds(one, other) || finds(other, one);
}

inline bool meets(const v1::Participant& one, const v1::Participant& other) {
  return one.domain() == other.domain() && meets(one.reach(), other.reach());
}

/// The way to discover that a layout is made of.
inline v1::Discovery mechanism_of(v1::Discovery layout) {
  switch (layout) {
    case v1::DISCOVERY_HUB:
      return v1::DISCOVERY_UNICAST;
    case v1::DISCOVERY_SERVER_PER_ROBOT:
      return v1::DISCOVERY_SERVER;
    case v1::DISCOVERY_DOMAIN_PER_ROBOT:
      return v1::DISCOVERY_MULTICAST;
    default:
      return layout;
  }
}

inline bool has_data(const v1::Participant& participant) {
  return std::ranges::any_of(participant.endpoints(), &v1::Endpoint::has_flow);
}

/// Whether the layout lets it know of the entry at this place of the domain's peers, or call that of its
/// servers.
inline bool has_place(bool is_narrowed, const v1::Places& places, int place) {
  return !is_narrowed || std::ranges::count(places.places(), place) > 0;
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

#include "testapp/fastdds/qos.hpp"

#include "testapp/core/middleware.hpp"

namespace discobench::fastdds {
namespace {

using Ceiling = v1::Resolution::Ceiling;
using middleware::add_ceiling;

void state_host_ceiling(Qos& qos) {
  const std::uint32_t ports = qos.participant.wire_protocol().builtin.mutation_tries + 1;
  const std::uint32_t peers = qos.transport->maxInitialPeersRange;
  v1::Resolution::Limit& ceiling = *qos.resolution.mutable_host_ceiling();
  ceiling.set_of_peers(qos.resolution.in_force().discovery() == v1::DISCOVERY_UNICAST && peers < ports);
  ceiling.set_participants(ceiling.of_peers() ? peers : ports);
  ceiling.set_reason(ceiling.of_peers() ? "maxInitialPeersRange" : "mutation_tries");
}

void state_discovery_ceilings(Qos& qos) {
  v1::Resolution& resolution = qos.resolution;
  const v1::Discovery mode = resolution.in_force().discovery();
  const wire::DiscoverySettings& discovery = qos.participant.wire_protocol().builtin.discovery_config;
  add_ceiling(resolution, Ceiling::COUNT_PARTICIPANTS_IN_DOMAIN,
              qos.participant.allocation().participants.maximum, "<total_participants>");
  if (qos.transport->TTL == 0 && (mode == v1::DISCOVERY_MULTICAST || mode == v1::DISCOVERY_STATIC)) {
    add_ceiling(resolution, Ceiling::COUNT_HOSTS, 1, "a multicast <TTL> of 0");
  }
  if (mode == v1::DISCOVERY_SERVER) {
    return;  // Its clients have discovery protocols of their own, which read none of these
  }
  if ((discovery.ignoreParticipantFlags & wire::FILTER_DIFFERENT_HOST) != 0) {
    add_ceiling(resolution, Ceiling::COUNT_HOSTS, 1, "<ignoreParticipantFlags> FILTER_DIFFERENT_HOST");
  }
  if ((discovery.ignoreParticipantFlags & wire::FILTER_DIFFERENT_PROCESS) != 0) {
    add_ceiling(resolution, Ceiling::COUNT_PARTICIPANTS_ON_HOST, 1,
                "<ignoreParticipantFlags> FILTER_DIFFERENT_PROCESS");
  }
  if (mode != v1::DISCOVERY_STATIC && !(discovery.m_simpleEDP.use_PublicationWriterANDSubscriptionReader &&
                                        discovery.m_simpleEDP.use_PublicationReaderANDSubscriptionWriter)) {
    add_ceiling(resolution, Ceiling::COUNT_PARTICIPANTS_IN_DOMAIN, 1,
                "<simpleEDP> with a direction turned off");
  }
}

/// Only a publisher or a subscriber could tell these, and making one takes a participant.
void state_match_ceilings(v1::Resolution& resolution, const QosFile& file) {
  for (const auto& [name, count] :
       {std::pair{"matchedSubscribersAllocation", Ceiling::COUNT_MATCHES_OF_WRITER},
        {"matchedPublishersAllocation", Ceiling::COUNT_MATCHES_OF_READER}}) {
    for (const pugi::xml_node allocation : QosFile::find(file.root(), {name})) {
      if (const unsigned most = allocation.child("maximum").text().as_uint(); most > 0) {
        add_ceiling(resolution, count, most, "<" + std::string(name) + ">");
      }
    }
  }
}

}  // namespace

void state_limits(Qos& qos, const QosFile& file, bool secure) {
  state_host_ceiling(qos);
  state_discovery_ceilings(qos);
  state_match_ceilings(qos.resolution, file);
  if (secure) {  // A handshake is never sent in fragments
    add_ceiling(qos.resolution, Ceiling::COUNT_HANDSHAKE_BYTES, qos.transport->maxMessageSize,
                "<maxMessageSize>");
  }
  v1::Resolution::Footprint& footprint = *qos.resolution.mutable_footprint();
  footprint.set_memory_bytes(secure ? 6'000'000 : 3'500'000);
  footprint.set_memory_bytes_per_peer(secure ? 150'000 : 15'000);
  footprint.set_memory_bytes_per_endpoint(3'000);
  footprint.set_threads(8);
}

}  // namespace discobench::fastdds

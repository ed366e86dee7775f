#include "testapp/fastdds/limits.hpp"

#include "testapp/fastdds/qos.hpp"

#include "testapp/core/middleware.hpp"

namespace discobench::fastdds {
namespace {

using Ceiling = v1::Resolution::Ceiling;
using middleware::add_ceiling;

void state_host_ceiling(Qos& qos) {
  const Locators& locators = qos.locators;
  const std::uint32_t ports = qos.participant.wire_protocol().builtin.mutation_tries + 1;
  std::uint32_t probed = locators.peers.ports();
  for (const auto& transport : qos.udp) {
    probed = locators.peers.ports() == 0 ? std::max(probed, transport->maxInitialPeersRange) : probed;
  }
  const bool by_peers = qos.mode() != v1::DISCOVERY_SERVER && !locators.announces_by_multicast;
  if (by_peers || !locators.peers.empty()) {
    qos.resolution.set_ports_probed(probed);
  }
  const char* range =
      locators.peers.ports() == 0 ? "maxInitialPeersRange" : "the number of ports in <initialPeersList>";
  v1::Resolution::Limit& ceiling = *qos.resolution.mutable_host_ceiling();
  ceiling.set_of_peers(by_peers && probed < ports);
  ceiling.set_participants(ceiling.of_peers() ? probed : ports);
  ceiling.set_reason(ceiling.of_peers() ? range : "mutation_tries");
}

void state_discovery_ceilings(Qos& qos) {
  v1::Resolution& resolution = qos.resolution;
  const v1::Discovery mode = resolution.in_force().discovery();
  const wire::DiscoverySettings& discovery = qos.participant.wire_protocol().builtin.discovery_config;
  add_ceiling(resolution, Ceiling::COUNT_PARTICIPANTS_IN_DOMAIN,
              qos.participant.allocation().participants.maximum, "<total_participants>");
  if (qos.udp.front()->TTL == 0 && qos.locators.announces_by_multicast && qos.locators.peers.empty()) {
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

}  // namespace

void state_limits(Qos& qos, const EndpointDefaults& defaults, bool secure) {
  state_host_ceiling(qos);
  state_discovery_ceilings(qos);
  add_ceiling(qos.resolution, Ceiling::COUNT_MATCHES_OF_WRITER,
              defaults.writer.writer_resource_limits().matched_subscriber_allocation.maximum,
              "<matchedSubscribersAllocation>");
  add_ceiling(qos.resolution, Ceiling::COUNT_MATCHES_OF_READER,
              defaults.reader.reader_resource_limits().matched_publisher_allocation.maximum,
              "<matchedPublishersAllocation>");
  if (secure && !fragments_handshakes) {
    const auto smallest = std::ranges::min(qos.udp, {}, [](const auto& one) { return one->maxMessageSize; });
    add_ceiling(qos.resolution, Ceiling::COUNT_HANDSHAKE_BYTES, smallest->maxMessageSize, "<maxMessageSize>");
  }
  v1::Resolution::Footprint& footprint = *qos.resolution.mutable_footprint();
  footprint.set_memory_bytes(secure ? 6'000'000 : 3'500'000);
  footprint.set_memory_bytes_per_peer(secure ? 150'000 : 15'000);
  footprint.set_memory_bytes_per_endpoint(3'000);
  footprint.set_threads(8);
}

void state_hazards(Qos& qos, v1::RosDistro distro) {
  const std::string* const propagation =
      wire::PropertyPolicyHelper::find_property(qos.participant.properties(), "fastdds.type_propagation");
  if (version[0] < 3 || distro < v1::ROS_DISTRO_KILTED ||
      (propagation != nullptr && (*propagation == "disabled" || *propagation == "registration_only"))) {
    return;
  }
  v1::Resolution::Hazard& race = *qos.resolution.add_hazards();
  race.set_evidence("Fast DDS can lose an endpoint or crash by a race of two threads in its type lookup");
  race.set_remedy("run it again");
  race.set_loses_endpoints(true);
  v1::Resolution::Hazard& overflow = *qos.resolution.add_hazards();
  overflow.set_log("Failed to send get_type");
  overflow.set_evidence(
      "Fast DDS had more types to look up at once than it has room for, and lost endpoints");
  overflow.set_remedy("set the property `fastdds.type_propagation` to `disabled` in the QoS file");
}

}  // namespace discobench::fastdds

#include "testapp/fastdds/qos.hpp"

#include <algorithm>

#include "common/xml.hpp"
#include "testapp/core/middleware.hpp"
#include "testapp/fastdds/entities.hpp"

namespace discobench::fastdds {
namespace {

wire::Locator_t locator(const std::string& address, std::uint32_t number) {
  wire::Locator_t made;
  if (address.find(':') != std::string::npos) {
    made.kind = LOCATOR_KIND_UDPv6;
    wire::IPLocator::setIPv6(made, address);
  } else {
    made.kind = LOCATOR_KIND_UDPv4;
    wire::IPLocator::setIPv4(made, address);
  }
  made.port = number;
  return made;
}

void use_peers(dds::WireProtocolConfigQos& protocol, const v1::Assignment& assignment) {
  for (const v1::Domain::Peer& peer : assignment.domain().peers()) {
    if (assignment.configuration().automatic_ids()) {
      // Port 0 stands for the first maxInitialPeersRange ids.
      protocol.builtin.initialPeersList.push_back(locator(peer.address(), 0));
      continue;
    }
    // Every entry is sent every announcement, so the list holds the plan's ports and no others.
    for (std::uint32_t id = 0; id < peer.participants(); ++id) {
      protocol.builtin.initialPeersList.push_back(
          locator(peer.address(), middleware::unicast_port(assignment.domain(), id)));
    }
  }
}

void use_server(dds::WireProtocolConfigQos& protocol, const v1::Assignment& assignment, bool super_client) {
  wire::GuidPrefix_t prefix;
  std::ranges::copy(std::string_view("DS.discobnch"), prefix.value);
  const std::string& address = assignment.domain().server_address();
  const std::uint32_t number = middleware::first_port(assignment.domain()) + port::server_offset;
  wire::DiscoverySettings& discovery = protocol.builtin.discovery_config;
  if (assignment.participant().server()) {
    discovery.discoveryProtocol = DiscoveryProtocol::SERVER;
    protocol.prefix = prefix;
    protocol.builtin.metatrafficUnicastLocatorList.clear();
    protocol.builtin.metatrafficUnicastLocatorList.push_back(locator(address, number));
    protocol.default_unicast_locator_list.push_back(locator(address, number + 1));
  } else {
    discovery.discoveryProtocol = super_client ? DiscoveryProtocol::SUPER_CLIENT : DiscoveryProtocol::CLIENT;
    add_server(discovery, prefix, locator(address, number));
  }
}

template <typename EndpointQos>
void describe_endpoint(pugi::xml_node entry, const EndpointQos& qos,
                       const dds::PartitionQosPolicy& partitions) {
  constexpr std::array durabilities{"VOLATILE_DURABILITY_QOS", "TRANSIENT_LOCAL_DURABILITY_QOS",
                                    "TRANSIENT_DURABILITY_QOS", "PERSISTENT_DURABILITY_QOS"};
  constexpr std::array livelinesses{"AUTOMATIC_LIVELINESS_QOS", "MANUAL_BY_PARTICIPANT_LIVELINESS_QOS",
                                    "MANUAL_BY_TOPIC_LIVELINESS_QOS"};
  const bool reliable = qos.reliability().kind == dds::RELIABLE_RELIABILITY_QOS;
  const bool exclusive = qos.ownership().kind == dds::EXCLUSIVE_OWNERSHIP_QOS;

  entry.append_child("topicKind").text() = "NO_KEY";
  entry.append_child("reliabilityQos").text() =
      reliable ? "RELIABLE_RELIABILITY_QOS" : "BEST_EFFORT_RELIABILITY_QOS";
  entry.append_child("durabilityQos").text() = durabilities.at(qos.durability().kind);
  entry.append_child("ownershipQos").append_attribute("kind") =
      exclusive ? "EXCLUSIVE_OWNERSHIP_QOS" : "SHARED_OWNERSHIP_QOS";
  if (const Duration lease = qos.liveliness().lease_duration; lease.seconds != Duration::INFINITE_SECONDS) {
    pugi::xml_node liveliness = entry.append_child("livelinessQos");
    liveliness.append_attribute("kind") = livelinesses.at(qos.liveliness().kind);
    liveliness.append_attribute("leaseDuration_ms") = lease.to_ns() / 1'000'000;
  }
  for (const std::string& partition : partitions.names()) {
    entry.append_child("partitionQos").text() = partition.c_str();
  }
}

}  // namespace

void place(Qos& qos, const v1::Assignment& assignment) {
  dds::WireProtocolConfigQos& protocol = qos.participant.wire_protocol();
  // Without exactly one address, each multicast leaves on every interface.
  qos.transport->interfaceWhiteList = {assignment.address()};
  protocol.port.domainIDGain = static_cast<std::uint16_t>(assignment.domain().port_gain());
  if (!assignment.configuration().automatic_ids()) {
    protocol.participant_id = static_cast<std::int32_t>(assignment.participant().id());
    protocol.builtin.mutation_tries = 0;
  }

  const v1::Discovery mode = qos.resolution.in_force().discovery();
  if (mode == v1::DISCOVERY_UNICAST || mode == v1::DISCOVERY_SERVER) {
    // A unicast locator without a multicast one is what turns multicast off. Its port is filled in.
    protocol.builtin.metatrafficUnicastLocatorList.push_back(locator(assignment.address(), 0));
  }
  if (mode == v1::DISCOVERY_UNICAST) {
    use_peers(protocol, assignment);
  } else if (mode == v1::DISCOVERY_SERVER) {
    use_server(protocol, assignment, qos.super_client);
  }
}

std::string static_endpoints(const v1::Domain& domain, const std::string& participant_name,
                             const dds::Publisher& publisher, const dds::Subscriber& subscriber) {
  // All participants have one name, so one entry serves every endpoint of its kind in the domain.
  pugi::xml_document document;
  pugi::xml_node participant = document.append_child("staticdiscovery").append_child("participant");
  participant.append_child("name").text() = participant_name.c_str();
  for (const v1::Endpoint& endpoint : domain.catalogue()) {
    pugi::xml_node entry = participant.append_child(endpoint.writer() ? "writer" : "reader");
    entry.append_child("userId").text() = endpoint.static_id();
    entry.append_child("topicName").text() = topic_name(endpoint).c_str();
    entry.append_child("topicDataType").text() = type_name(endpoint).c_str();
    if (endpoint.writer()) {
      describe_endpoint(entry, with_own_policies(publisher.get_default_datawriter_qos(), endpoint),
                        publisher.get_qos().partition());
    } else {
      describe_endpoint(entry, with_own_policies(subscriber.get_default_datareader_qos(), endpoint),
                        subscriber.get_qos().partition());
    }
  }
  return to_xml(document.first_child());
}

}  // namespace discobench::fastdds

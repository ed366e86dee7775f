// Static endpoint discovery, whose XML must describe the endpoints with the QoS that they really have.
#include "testapp/fastdds/static_discovery.hpp"

#include "proto/participant.hpp"
#include "testapp/fastdds/entities.hpp"

namespace discobench::fastdds {
namespace {

template <typename EndpointQos>
void describe_endpoint(pugi::xml_node entry, const EndpointQos& qos,
                       const dds::PartitionQosPolicy& partitions, bool positive_acks) {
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
  pugi::xml_node liveliness = entry.append_child("livelinessQos");
  liveliness.append_attribute("kind") = livelinesses.at(qos.liveliness().kind);
  if (const Duration lease = qos.liveliness().lease_duration; !is_infinite(lease)) {
    // Whole milliseconds, rounded to the side on which it still matches.
    constexpr std::int64_t rounding_ns = std::is_same_v<EndpointQos, dds::DataWriterQos> ? 0 : 999'999;
    liveliness.append_attribute("leaseDuration_ms") = (lease.to_ns() + rounding_ns) / 1'000'000;
  }
  if (!positive_acks) {
    QosFile::set(entry, "disablePositiveAcks/enabled", "true");
  }
  for (const std::string& partition : partitions.names()) {
    entry.append_child("partitionQos").text() = partition.c_str();
  }
}

}  // namespace

std::string why_not_static(const EndpointDefaults& defaults) {
  return is_infinite(defaults.reader.deadline().period)
             ? ""
             : "the readers request a deadline, which Fast DDS's XML for static discovery cannot say that a "
               "writer offers";
}

void use_static_discovery(dds::DomainParticipantQos& qos, const v1::Domain& domain) {
  const EndpointDefaults defaults = endpoint_defaults(std::max(qos.wire_protocol().participant_id, 0) + 1);
  // All participants have one name, so one entry serves every endpoint of its kind in the domain.
  pugi::xml_document document;
  pugi::xml_node participant = document.append_child("staticdiscovery").append_child("participant");
  participant.append_child("name").text() = qos.name().c_str();
  for (const v1::Endpoint& endpoint : domain.catalogue()) {
    pugi::xml_node entry = participant.append_child(endpoint.writer() ? "writer" : "reader");
    entry.append_child("userId").text() = endpoint.static_id();
    entry.append_child("topicName").text() = topic_name(endpoint).c_str();
    entry.append_child("topicDataType").text() = type_name(endpoint).c_str();
    if (endpoint.writer()) {
      describe_endpoint(entry, with_own_policies(defaults.writer, endpoint), defaults.publisher.partition(),
                        !defaults.writer.reliable_writer_qos().disable_positive_acks.enabled);
    } else {
      describe_endpoint(entry, with_own_policies(defaults.reader, endpoint), defaults.subscriber.partition(),
                        !disables_positive_acks(defaults.reader));
    }
  }
  wire::DiscoverySettings& discovery = qos.wire_protocol().builtin.discovery_config;
  discovery.use_SIMPLE_EndpointDiscoveryProtocol = false;
  discovery.use_STATIC_EndpointDiscoveryProtocol = true;
  discovery.static_edp_xml_config(("data://" + to_xml(document.first_child())).c_str());
}

}  // namespace discobench::fastdds

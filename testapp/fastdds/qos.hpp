// From a Configuration to the participant's QoS: the file, then the campaign's keys on top of it.
#pragma once

#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <memory>
#include <string>
#include "proto/participant.pb.h"
#include "testapp/core/qos_file.hpp"
#include "testapp/fastdds/compat.hpp"

namespace discobench::fastdds {

// A Fast DDS XML profile, made safe and fit for the lab before the library reads it.

/// What the file said about discovery, in the elements that are taken out of it.
struct FileDiscovery {
  v1::Discovery mode = v1::DISCOVERY_MULTICAST;
  bool super_client = false;
};

/// Takes out what belongs to the user's own network or could reach outside the run's folder.
/// Throws bad input for what cannot be left out without changing what is measured.
FileDiscovery adapt_profile(QosFile& file);

struct Qos {
  dds::DomainParticipantQos participant;
  std::shared_ptr<transports::UDPTransportDescriptor> transport;  // The participant's only one
  bool super_client = false;
  v1::Resolution resolution;
};

/// Loads the file into the library, which can be done once in a process. Its writer, reader and
/// topic profiles become the library's defaults.
Qos load_qos(const v1::Configuration& configuration);

/// Throws, with what the library logged, unless `succeeded`.
void require(bool succeeded, const std::string& action);

/// Sets the interface, the id, the ports and the peers or the server.
void place(Qos& qos, const v1::Assignment& assignment);

/// The XML that describes the domain's endpoints to static discovery, with the QoS that they have.
std::string static_endpoints(const v1::Domain& domain, const std::string& participant_name,
                             const dds::Publisher& publisher, const dds::Subscriber& subscriber);

/// Fills in the ceilings and the footprint of `qos.resolution`.
void state_limits(Qos& qos, const QosFile& file, bool secure);

}  // namespace discobench::fastdds

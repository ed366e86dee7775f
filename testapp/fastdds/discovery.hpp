// The participant's place in the lab, and how it finds the others.
#pragma once

#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>

#include <string>

#include "proto/participant.pb.h"
#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Sets the interface, the id, the ports and the peers or the server.
void place(Qos& qos, const v1::Assignment& assignment);

/// The XML that describes the domain's endpoints to static discovery, with the QoS that they have.
std::string static_endpoints(const v1::Domain& domain, const std::string& participant_name,
                             const dds::Publisher& publisher, const dds::Subscriber& subscriber);

}  // namespace discobench::fastdds

// Fast DDS's static discovery of endpoints.
#pragma once

#include <string>

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Why static discovery cannot match such endpoints; empty if it can.
std::string why_not_static(const EndpointDefaults& defaults);
/// Describes the domain's endpoints to static discovery.
void use_static_discovery(dds::DomainParticipantQos& qos, const v1::Domain& domain);

}  // namespace discobench::fastdds

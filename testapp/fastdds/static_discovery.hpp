// Fast DDS's static discovery of endpoints.
#pragma once

#include <string>

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Why static discovery cannot match such endpoints; empty if it can.
std::string why_not_static(const EndpointDefaults& defaults);
/// Describes the domain's endpoints to static discovery.
void use_static_discovery(dds::DomainParticipantQos& qos, const v1::Domain& domain);

template <typename EndpointQos>
EndpointQos with_static_id(EndpointQos qos, const v1::Endpoint& endpoint) {
  if (endpoint.static_id() != 0) {
    qos.endpoint().user_defined_id = static_cast<std::int16_t>(endpoint.static_id());
  }
  return qos;
}

}  // namespace discobench::fastdds

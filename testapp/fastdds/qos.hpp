// From a Configuration to the participant's QoS: the file, then the campaign's keys on top of it.
#pragma once

#include <memory>

#include "proto/participant.pb.h"
#include "testapp/fastdds/compat.hpp"

namespace discobench::fastdds {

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

}  // namespace discobench::fastdds

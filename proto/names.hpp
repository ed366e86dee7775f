// What an endpoint is called in DDS.
#pragma once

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

}  // namespace discobench

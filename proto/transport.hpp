#pragma once

#include "proto/participant.pb.h"

namespace discobench {

/// Whether the wire tap sees this transport's traffic.
inline bool is_udp(v1::Transport transport) {
  return transport == v1::TRANSPORT_UNSPECIFIED || transport == v1::TRANSPORT_UDP4 ||
         transport == v1::TRANSPORT_UDP6;
}

}  // namespace discobench

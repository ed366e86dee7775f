// What follows from the messages of network.proto.
#pragma once

#include <netinet/in.h>
#include <cstdint>

namespace discobench {

/// A port of IPPROTO_UDP or IPPROTO_TCP as one number.
constexpr std::uint32_t port_key(std::uint32_t protocol, std::uint32_t port) {
  return protocol << 16U | port;
}

}  // namespace discobench

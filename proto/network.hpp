// What follows from the messages of network.proto.
#pragma once

#include <netinet/in.h>
#include <cstdint>

namespace discobench {

/// The local lab's interfaces: on the site, on a robot's own network, and behind address translation.
inline constexpr const char* site_interface = "eth0";
inline constexpr const char* wired_interface = "eth1";
inline constexpr const char* private_interface = "eth2";

/// A port of IPPROTO_UDP or IPPROTO_TCP as one number.
constexpr std::uint32_t port_key(std::uint32_t protocol, std::uint32_t port) {
  return protocol << 16U | port;
}

}  // namespace discobench

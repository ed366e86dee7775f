// The sockets with which an agent examines its network.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "agent/host/route.hpp"
#include "common/file.hpp"

namespace discobench {

/// The groups to which participants announce themselves. Over IPv6, Fast DDS and Cyclone DDS have one each.
inline constexpr std::array<const char*, 3> announcement_groups{"239.255.0.1", "ff1e::ffff:efff:1",
                                                                "ff02::ffff:efff:1"};

/// Among a domain's ports, so that a firewall treats the probes alike, but not one that RTPS uses.
inline constexpr std::uint32_t network_probe_offset = 3;

/// It shares its port, and never blocks. Invalid if the address cannot be had.
Descriptor open_udp_socket(const SocketAddress& address, unsigned interface);

/// The same, as a member of `group` on that interface alone.
Descriptor open_group_socket(const SocketAddress& address, const std::string& group, unsigned interface);

}  // namespace discobench

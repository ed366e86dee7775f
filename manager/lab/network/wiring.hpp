// A host's addresses, routes and address translation, as commands for `ip` and `nft`. Hosts go by their
// places. All of it is pure.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "proto/network.pb.h"

namespace discobench {

/// The last two bytes of a host's hardware address are its place plus one. These are the gateway's, which
/// takes what is for no host and drops it.
inline constexpr unsigned gateway_number = 0xffff;
std::string hardware_address(unsigned number);

/// A host that the wiring leaves out is as usual.
const v1::Wiring::Host& wiring_of_host(const v1::Wiring& wiring, std::uint32_t host);

/// In the bridges' namespace: they make the robots' networks, and the interfaces that hosts have besides the
/// site's. `namespace_of` gives the path of a host's.
std::string make_links(const v1::Wiring& wiring,
                       const std::function<std::string(std::uint32_t)>& namespace_of);
std::string remove_links(const v1::Wiring& wiring);

/// For one of so many hosts, in place of all that it had.
std::string address_commands(const v1::Wiring& wiring, std::uint32_t host, std::uint32_t hosts, bool ipv6);
/// They give each of its routes these options, in place of any.
std::string route_commands(const v1::Wiring& wiring, std::uint32_t host, const std::string& options);

inline constexpr const char* wiring_table = "ip wiring";
/// Empty if it needs no such table. That of a host that moves has the addresses at which it was reached.
std::string wiring_rules(const v1::Wiring& wiring, std::uint32_t host);

}  // namespace discobench

#include "manager/lab/network/wiring.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "manager/lab/network/local_names.hpp"
#include "proto/network.hpp"

namespace discobench {
namespace {

constexpr const char* site_network = "198.18.0.0/16";
constexpr const char* gateway = "198.18.255.254";

std::string network_of_uplink(const std::string& address) {
  const std::size_t last = address.rfind('.') + 1;
  return fmt::format("{}{}/28", address.substr(0, last), std::stoi(address.substr(last)) - 1);
}

std::set<std::uint32_t> wired_networks(const v1::Wiring& wiring) {
  std::set<std::uint32_t> networks;
  for (const v1::Wiring::Host& host : wiring.hosts()) {
    networks.insert(host.wired_network());
  }
  networks.erase(0);
  return networks;
}

std::string bring_up(const char* interface, const std::string& address, bool ipv6) {
  return (ipv6 ? fmt::format("link set {} addrgenmode none\n", interface) : "") +
         fmt::format("address add {} dev {} noprefixroute\nlink set {} up\n", address, interface, interface);
}

}  // namespace

std::string hardware_address(unsigned number) {
  return fmt::format("02:db:00:00:{:02x}:{:02x}", number >> 8U, number & 0xffU);
}

const v1::Wiring::Host& wiring_of_host(const v1::Wiring& wiring, std::uint32_t host) {
  return std::cmp_less(host, wiring.hosts_size()) ? wiring.hosts(static_cast<int>(host))
                                                  : v1::Wiring::Host::default_instance();
}

// The far end of a private interface is on no bridge, so multicast gets no further.
std::string make_links(const v1::Wiring& wiring,
                       const std::function<std::string(std::uint32_t)>& namespace_of) {
  std::string commands;
  for (const std::uint32_t network : wired_networks(wiring)) {
    commands +=
        fmt::format("link add robot{0} type bridge mcast_snooping 0\nlink set robot{0} up\n", network);
  }
  for (std::uint32_t host = 0; const v1::Wiring::Host& own : wiring.hosts()) {
    if (own.wired_network() > 0) {
      commands += fmt::format(
          "link add wire{0} type veth peer name {1} netns {2}\nlink set wire{0} master robot{3} up\n", host,
          wired_interface, namespace_of(host), own.wired_network());
    }
    if (!own.private_address().empty()) {
      commands +=
          fmt::format("link add private{0} type veth peer name {1} netns {2}\nlink set private{0} up\n", host,
                      private_interface, namespace_of(host));
    }
    ++host;
  }
  return commands;
}

// Removing them as one group waits for the kernel only once.
std::string remove_links(const v1::Wiring& wiring) {
  std::string commands;
  for (const std::uint32_t network : wired_networks(wiring)) {
    commands += fmt::format("link set robot{} group 1\n", network);
  }
  for (std::uint32_t host = 0; const v1::Wiring::Host& own : wiring.hosts()) {
    commands += own.wired_network() > 0 ? fmt::format("link set wire{} group 1\n", host) : "";
    commands += own.private_address().empty() ? "" : fmt::format("link set private{} group 1\n", host);
    ++host;
  }
  return commands.empty() ? commands : commands + "link delete group 1\n";
}

std::string address_commands(const v1::Wiring& wiring, std::uint32_t host, std::uint32_t hosts, bool ipv6) {
  const v1::Wiring::Host& own = wiring_of_host(wiring, host);
  // An interface that goes down loses its routes and its neighbours.
  std::string commands =
      fmt::format("link set lo up\naddress flush dev {0}\nlink set {0} down\n", site_interface);
  if (own.wired_network() > 0) {
    commands += bring_up(wired_interface, own.wired_address() + "/28", ipv6);
  }
  if (!own.uplink_address().empty()) {
    return commands;
  }
  if (own.private_address().empty()) {
    commands += bring_up(site_interface, local_address4(host + 1) + "/23", ipv6);
    commands +=
        ipv6 ? fmt::format("address add {}/64 dev {} nodad\n", local_address6(host + 1), site_interface) : "";
  } else {
    commands += bring_up(private_interface, own.private_address() + "/24", ipv6) +
                fmt::format("link set {} up\n", site_interface);
  }
  // Fixed neighbours spare the first run from ARP, and are outside the kernel's limit of 1,024.
  const auto add_neighbour = [&](const std::string& address, unsigned number) {
    commands += fmt::format("neighbour add {} lladdr {} dev {} nud permanent\n", address,
                            hardware_address(number), site_interface);
  };
  for (unsigned peer = 1; peer <= hosts; ++peer) {
    if (peer != host + 1) {
      add_neighbour(local_address4(peer), peer);
    }
    if (peer != host + 1 && ipv6) {
      add_neighbour(local_address6(peer), peer);
    }
  }
  add_neighbour(gateway, gateway_number);
  return commands;
}

std::string route_commands(const v1::Wiring& wiring, std::uint32_t host, const std::string& options) {
  const v1::Wiring::Host& own = wiring_of_host(wiring, host);
  std::string commands;
  const auto route = [&](const std::string& to, const char* interface, const std::string& more = {}) {
    commands += fmt::format("route replace {} dev {} {} {}\n", to, interface, more, options);
  };
  const auto route_to_itself = [&](const std::string& address, const char* interface) {
    route("local " + address + " table local", interface, "proto kernel scope host src " + address);
  };
  route_to_itself("127.0.0.1", "lo");
  const bool is_inner = !own.uplink_address().empty();
  if (own.wired_network() > 0) {
    route_to_itself(own.wired_address(), wired_interface);
    route(network_of_uplink(is_inner ? own.uplink_address() : own.wired_address()), wired_interface);
  }
  if (is_inner) {
    route("224.0.0.0/4", wired_interface);
    route("default", wired_interface, "via " + own.uplink_address());
    return commands;
  }
  const bool is_private = !own.private_address().empty();
  const char* const first = is_private ? private_interface : site_interface;
  const std::string source = is_private ? " src " + own.private_address() : "";
  route_to_itself(is_private ? own.private_address() : local_address4(host + 1), first);
  route("224.0.0.0/4", first);
  route(site_network, site_interface, source);
  // What a host sends to an address that only another robot has does take its link.
  if (!wiring.hosts().empty()) {
    route("default", site_interface, std::string("via ") + gateway + source);
  }
  for (std::uint32_t other = 0; const v1::Wiring::Host& uplink : wiring.hosts()) {
    if (uplink.routes() && other != host) {
      route(network_of_uplink(uplink.wired_address()), site_interface,
            "via " + local_address4(other + 1) + source);
    }
    ++other;
  }
  return commands;
}

std::string wiring_rules(const v1::Wiring& wiring, std::uint32_t host) {
  const v1::Wiring::Host& own = wiring_of_host(wiring, host);
  if (!own.private_address().empty()) {
    return fmt::format(R"(table {} {{
  chain arriving {{ type nat hook prerouting priority dstnat; }}
  chain leaving {{ type nat hook postrouting priority srcnat; oif {} snat to {}; }}
}}
)",
                       wiring_table, site_interface, local_address4(host + 1));
  }
  return !own.moves() ? ""
                      : fmt::format(R"(table {} {{
  set reached {{ type ipv4_addr; flags dynamic; }}
  chain arriving {{
    type filter hook input priority 0;
    iif {} meta l4proto {{ tcp, udp }} ip daddr {} add @reached {{ ip daddr }}
  }}
}}
)",
                                    wiring_table, site_interface, site_network);
}

}  // namespace discobench

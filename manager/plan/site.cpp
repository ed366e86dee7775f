#include "manager/plan/site.hpp"

#include <fmt/format.h>

#include "common/schema/groups.hpp"
#include "proto/network.hpp"

namespace discobench {
namespace {

// These are in the half of the range for benchmarks that the site leaves free.
constexpr const char* private_address = "198.19.255.2";

}  // namespace

std::string PlannedHost::wired_address() const {
  const std::uint32_t number = (16 * (routed ? network : 0)) + 1 + computer;
  return network == 0 ? "" : fmt::format("198.19.{}.{}", number / 256, number % 256);
}

Site site_of(const v1::Settings& settings) {
  Site site(site_hosts(settings));
  std::uint32_t networks = 0;
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    const HostRange hosts = hosts_of_group(settings, group);
    for (std::uint32_t place = hosts.first;
         (group == 0 || hosts.first > 0) && place < hosts.first + hosts.count; ++place) {
      PlannedHost host{.group = group, .uplink = place, .nat = own.nat()};
      if (own.computers() > 1) {
        host.network = ++networks;
        host.first_inner = static_cast<std::uint32_t>(site.size());
        host.routed = own.routed();
      }
      site[place] = host;
      for (host.nat = false; ++host.computer < own.computers();) {
        site.push_back(host);
      }
    }
  }
  return site;
}

v1::Wiring wiring_of(const Site& site) {
  v1::Wiring wiring;
  for (const PlannedHost& host : site) {
    v1::Wiring::Host& wired = *wiring.add_hosts();
    wired.set_wired_network(host.network);
    wired.set_wired_address(host.wired_address());
    wired.set_uplink_address(host.is_inner() ? site[host.uplink].wired_address() : "");
    wired.set_routes(host.routed && !host.is_inner());
    wired.set_private_address(host.nat ? private_address : "");
    wired.set_moves(host.moves);
  }
  return wiring;
}

v1::Attachment attachment_of(const PlannedHost& host, const std::string& usual_address) {
  v1::Attachment attachment;
  attachment.set_address(host.is_inner() ? host.wired_address() : host.nat ? private_address : usual_address);
  attachment.set_interface(host.is_inner() ? wired_interface : host.nat ? private_interface : site_interface);
  if (host.network > 0 && !host.is_inner()) {
    attachment.set_second_address(host.wired_address());
    attachment.set_second_interface(wired_interface);
  }
  return attachment;
}

}  // namespace discobench

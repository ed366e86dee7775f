#include "testapp/core/addresses.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/text.hpp"
#include "proto/network.hpp"
#include "testapp/core/middleware.hpp"

namespace discobench {

bool is_loopback_name(const std::string& name) {
  const std::string word = lower_case(name);
  in_addr address4{};
  in6_addr address6{};
  return word == "lo" || word == "lo0" || word == "localhost" || word == "ip6-localhost" ||
         (inet_pton(AF_INET, word.c_str(), &address4) == 1 &&
          ntohl(address4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET) ||
         (inet_pton(AF_INET6, word.c_str(), &address6) == 1 && IN6_IS_ADDR_LOOPBACK(&address6));
}

bool is_multicast_address(const std::string& address) {
  in_addr address4{};
  in6_addr address6{};
  return (inet_pton(AF_INET, address.c_str(), &address4) == 1 && IN_MULTICAST(ntohl(address4.s_addr))) ||
         (inet_pton(AF_INET6, address.c_str(), &address6) == 1 && IN6_IS_ADDR_MULTICAST(&address6));
}

v1::Assignment on_loopback(v1::Assignment assignment) {
  const std::string own = assignment.address();
  const std::string loopback = own.find(':') == std::string::npos ? "127.0.0.1" : "::1";
  assignment.set_address(loopback);
  assignment.set_interface("lo");
  assignment.clear_second_address();
  v1::Domain& domain = *assignment.mutable_domain();
  v1::Domain::Peer here;
  for (const v1::Domain::Peer& peer : domain.peers()) {
    here = peer.address() == own ? peer : here;
  }
  here.set_address(loopback);
  domain.clear_peers();
  *domain.add_peers() = here;
  for (v1::Domain::Server& server : *domain.mutable_servers()) {
    server.set_address(loopback);
  }
  return assignment;
}

v1::Assignment as_laid_out(v1::Assignment assignment) {
  const v1::Participant& participant = assignment.participant();
  if (assignment.has_second_domain() && participant.domain() == assignment.second_domain().id()) {
    assignment.mutable_domain()->Swap(assignment.mutable_second_domain());
  }
  if (participant.has_peers()) {
    const auto all = std::exchange(*assignment.mutable_domain()->mutable_peers(), {});
    for (const std::uint32_t place : participant.peers().places()) {
      *assignment.mutable_domain()->add_peers() = all.at(static_cast<int>(place));
    }
  }
  return assignment;
}

v1::Assignment on_interfaces(v1::Assignment assignment, v1::Interfaces interfaces) {
  if (interfaces == v1::INTERFACES_ROBOT && !assignment.second_address().empty()) {
    const auto replace = [&](auto& entry) {
      entry.set_address(entry.address() == assignment.address() ? assignment.second_address()
                                                                : entry.address());
    };
    std::ranges::for_each(*assignment.mutable_domain()->mutable_peers(), replace);
    std::ranges::for_each(*assignment.mutable_domain()->mutable_servers(), replace);
    assignment.set_address(assignment.second_address());
    assignment.set_interface(assignment.second_interface());
  }
  if (interfaces != v1::INTERFACES_ALL) {
    assignment.clear_second_address();
    assignment.clear_second_interface();
  }
  return assignment;
}

v1::Interfaces interfaces_in_force(const v1::Tuning& wanted, std::size_t named, v1::Interfaces with_none) {
  return wanted.has_interfaces() ? wanted.interfaces()
         : named == 0            ? with_none
         : named == 1            ? v1::INTERFACES_SITE
                                 : v1::INTERFACES_ALL;
}

std::string wired_address(const v1::Assignment& assignment) {
  return assignment.interface() == wired_interface && assignment.configuration().any_interface()
             ? assignment.address()
             : assignment.second_address();
}

std::string stand_in(std::size_t number, bool ipv6) {
  return ipv6 ? fmt::format("2001:db8::{:x}", number) : fmt::format("192.0.2.{}", number % 256);
}

void PeerList::add(const std::string& address, std::uint32_t port) {
  ports_[is_loopback_name(address) ? "" : address].insert(port);
}

void PeerList::describe(v1::Resolution::Shape& shape) const {
  shape.set_lists_own_host(ports_.contains(""));
  shape.set_hosts_listed(static_cast<std::uint32_t>(ports_.size()) - (shape.lists_own_host() ? 1 : 0));
}

std::uint32_t PeerList::ports() const {
  std::size_t most = 0;
  for (const auto& [address, ports] : ports_) {
    if (ports.contains(0)) {
      return 0;
    }
    most = std::max(most, ports.size());
  }
  return static_cast<std::uint32_t>(most);
}

std::vector<Target> PeerList::stand_ins(bool ipv6) const {
  std::vector<Target> targets;
  for (std::size_t number = 0; const auto& [address, ports] : ports_) {
    const std::string host = address.empty() ? (ipv6 ? "::1" : "127.0.0.1") : stand_in(++number, ipv6);
    for (const std::uint32_t port : ports) {
      targets.push_back({host, port});
    }
  }
  return targets;
}

std::vector<Target> PeerList::in_lab(const v1::Assignment& assignment, bool beside_multicast) const {
  const bool automatic = assignment.configuration().automatic_ids();
  const bool own_host = ports_.contains("");
  const std::size_t others = ports_.size() - (own_host ? 1 : 0);
  std::vector<Target> targets;
  for (std::size_t place = 0; const v1::Domain::Peer& peer : assignment.domain().peers()) {
    const bool listed = place++ < others || (own_host && peer.address() == assignment.address());
    if (!listed && (beside_multicast || only_loopback())) {
      continue;
    }
    // Every entry is sent every announcement, so with assigned ids the list holds those and no others.
    const std::uint32_t count = automatic ? ports() : peer.participants();
    if (automatic && count == 0) {
      targets.push_back({peer.address()});
    }
    for (std::uint32_t id = 0; id < count; ++id) {
      targets.push_back({peer.address(), middleware::unicast_port(assignment.domain(), id)});
    }
  }
  return targets;
}

}  // namespace discobench

#include "testapp/core/addresses.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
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

std::string stand_in(std::size_t number, bool ipv6) {
  return ipv6 ? fmt::format("2001:db8::{:x}", number) : fmt::format("192.0.2.{}", number % 256);
}

void PeerList::add(const std::string& address, std::uint32_t port) {
  ports_[is_loopback_name(address) ? "" : address].insert(port);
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

#include "agent/host/route.hpp"

#include <netdb.h>

#include <array>
#include <cstring>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench {

SocketAddress::SocketAddress(const std::string& address, std::uint32_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    throw bad_input(quote(address) + " is not an IP address");
  }
  std::memcpy(&storage_, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
}

std::string SocketAddress::text() const {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(get(), size(), text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

bool is_loopback(const std::string& address) {
  return address.starts_with("127.") || address == "::1";
}

std::string address_towards(const std::string& peer) {
  SocketAddress address(peer, 1);
  const Descriptor probe(checked(socket(address.family(), SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
  checked(connect(probe.get(), address.get(), SocketAddress::size()), "find a route to " + peer);
  socklen_t size = SocketAddress::size();
  checked(getsockname(probe.get(), address.get(), &size), "find a route to " + peer);
  return address.text();
}

}  // namespace discobench

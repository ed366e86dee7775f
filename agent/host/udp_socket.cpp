#include "agent/host/udp_socket.hpp"

#include <netinet/in.h>

namespace discobench {
namespace {

template <typename Value>
void set_option(const Descriptor& socket, int level, int name, const Value& value) {
  // What an interface refuses shows as datagrams that do not arrive.
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

}  // namespace

Descriptor open_udp_socket(const SocketAddress& address, unsigned interface) {
  Descriptor opened(
      checked(socket(address.family(), SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket"));
  set_option(opened, SOL_SOCKET, SO_REUSEADDR, 1);
  SocketAddress scoped = address;
  if (address.family() == AF_INET6) {
    reinterpret_cast<sockaddr_in6*>(scoped.get())->sin6_scope_id = interface;
    set_option(opened, IPPROTO_IPV6, IPV6_MULTICAST_IF, interface);
  } else {
    set_option(opened, IPPROTO_IP, IP_MULTICAST_IF, ip_mreqn{.imr_ifindex = static_cast<int>(interface)});
  }
  return bind(opened.get(), scoped.get(), SocketAddress::size()) == 0 ? std::move(opened) : Descriptor();
}

Descriptor open_group_socket(const SocketAddress& address, const std::string& group, unsigned interface) {
  Descriptor member = open_udp_socket(address, interface);
  set_option(member, address.family() == AF_INET6 ? IPPROTO_IPV6 : IPPROTO_IP, MCAST_JOIN_GROUP,
             group_req{interface, SocketAddress(group, 0).storage()});
  set_option(member, IPPROTO_IP, IP_MULTICAST_ALL, 0);  // Not what others joined on other interfaces
  return member;
}

}  // namespace discobench

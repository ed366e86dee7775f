#include "tap/faults/outage.hpp"

#include <arpa/inet.h>

#include <cerrno>

#include "tap/clock/slowdown.hpp"
#include "tap/sockets/sockets.hpp"

namespace discobench {
namespace {

const sockaddr_in* as_ipv4(const void* address) {
  return static_cast<const sockaddr*>(address)->sa_family == AF_INET
             ? static_cast<const sockaddr_in*>(address)
             : nullptr;
}

const in6_addr& ipv6_of(const void* address) {
  return static_cast<const sockaddr_in6*>(address)->sin6_addr;
}

}  // namespace

void Outage::schedule(const std::string& address, std::int64_t from_ns, std::int64_t until_ns) {
  if (!is_scheduled()) {
    inet_pton(AF_INET6, (address.find(':') == std::string::npos ? "::ffff:" + address : address).c_str(),
              &own_);
  }
  from_ns_ = from_ns;
  until_ns_ = until_ns;
}

bool Outage::cuts(const void* address) const {
  if (!is_scheduled()) {
    return false;
  }
  // In this order, a new outage never seems to have begun with the last one.
  if (const std::int64_t now = run_now_ns(); now >= until_ns_ || now < from_ns_) {
    return false;
  }
  if (const sockaddr_in* ipv4 = as_ipv4(address)) {
    return ipv4->sin_addr.s_addr != own_.s6_addr32[3] &&
           ntohl(ipv4->sin_addr.s_addr) >> 24U != IN_LOOPBACKNET;
  }
  return !IN6_ARE_ADDR_EQUAL(&ipv6_of(address), &own_) && !IN6_IS_ADDR_LOOPBACK(&ipv6_of(address));
}

ssize_t Outage::send(ssize_t (*call)(int, const msghdr*, int), int fd, const msghdr& message, int flags) {
  const sockaddr_in* ipv4 = as_ipv4(message.msg_name);
  const bool multicast = ipv4 != nullptr ? IN_MULTICAST(ntohl(ipv4->sin_addr.s_addr))
                                         : IN6_IS_ADDR_MULTICAST(&ipv6_of(message.msg_name));
  const std::unique_lock lock = multicast ? std::unique_lock(multicast_) : std::unique_lock<std::mutex>();
  if (!cuts(message.msg_name)) {
    return call(fd, &message, flags);
  }
  if (!multicast) {
    return size_of(message);
  }
  const int level = ipv4 != nullptr ? IPPROTO_IP : IPPROTO_IPV6;
  const int option = ipv4 != nullptr ? IP_MULTICAST_TTL : IPV6_MULTICAST_HOPS;
  const int none = 0;
  int usual = 1;
  socklen_t size = sizeof usual;
  getsockopt(fd, level, option, &usual, &size);
  setsockopt(fd, level, option, &none, sizeof none);
  const ssize_t sent = call(fd, &message, flags);
  const int number = errno;
  setsockopt(fd, level, option, &usual, sizeof usual);
  errno = number;
  return sent;
}

}  // namespace discobench

#include "testapp/tap/stream_outage.hpp"

#include <arpa/inet.h>

#include <thread>

#include "common/processes.hpp"
#include "testapp/clock/slowdown.hpp"
#include "testapp/tap/tap.hpp"

namespace discobench {
namespace {

constexpr int doomed_ttl = 1;
constexpr int usual_ttl = -1;
constexpr int own_host_ttl = 255;

void set_ip_option(int fd, int option, int value) {
  setsockopt(fd, IPPROTO_IP, option, &value, sizeof value);
}

/// A listener passes its own time to live on, also to the connections of its host.
void set_filters(int fd, bool cut, bool connects) {
  set_ip_option(fd, IP_MINTTL, cut ? own_host_ttl : doomed_ttl + 1);
  if (connects) {
    set_ip_option(fd, IP_TTL, cut ? doomed_ttl : usual_ttl);
  }
}

}  // namespace

StreamOutage::StreamOutage(const std::string& address) {
  inet_pton(AF_INET, address.c_str(), &own_);
}

bool StreamOutage::is_own_host(const sockaddr* peer) const {
  const in_addr_t address = reinterpret_cast<const sockaddr_in*>(peer)->sin_addr.s_addr;
  return peer->sa_family == AF_INET && (address == own_.s_addr || ntohl(address) >> 24U == IN_LOOPBACKNET);
}

void StreamOutage::opening(int fd, const sockaddr* peer) {
  const std::lock_guard lock(mutex_);
  if (peer != nullptr && is_own_host(peer)) {
    set_filters(fd, false, false);
    set_ip_option(fd, IP_TTL, own_host_ttl);
  } else {
    set_filters(fd, cut_, peer != nullptr);
  }
}

void StreamOutage::set_cut(bool cut) {
  const std::lock_guard lock(mutex_);
  cut_ = cut;
  for (const int fd : numbered_entries("/proc/self/fd")) {
    // Unlike getpeername, this also tells whom a socket is still connecting to.
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    const bool connects = getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &peer, &size) == 0;
    if (is_tcp(fd) && !(connects && is_own_host(reinterpret_cast<const sockaddr*>(&peer)))) {
      set_filters(fd, cut, connects);
    }
  }
}

void StreamOutage::schedule(std::int64_t from_ns, std::int64_t until_ns) {
  std::thread([=, this] {
    sleep_until_real(from_ns);
    set_cut(true);
    sleep_until_real(until_ns);
    set_cut(false);
  }).detach();
}

}  // namespace discobench

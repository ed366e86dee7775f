#include "tap/faults/stream_outage.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <thread>
#include <utility>

#include "common/processes.hpp"
#include "tap/clock/slowdown.hpp"
#include "tap/sockets/sockets.hpp"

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

int real_close(int fd) {
  return in_libc<"close">(::close)(fd);
}

linger linger_of(int fd) {
  linger value{};
  socklen_t size = sizeof value;
  getsockopt(fd, SOL_SOCKET, SO_LINGER, &value, &size);
  return value;
}

/// For how long close waits until the peer has acknowledged everything; 0 for not at all.
void set_linger(int fd, std::int64_t seconds) {
  const linger value{seconds > 0 ? 1 : 0, static_cast<int>(seconds)};
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &value, sizeof value);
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
  cut_ = true;  // Until all filters are lifted, so that `close` waits for that
  for (const int fd : numbered_entries("/proc/self/fd")) {
    // Unlike getpeername, this also tells whom a socket is still connecting to.
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    const bool connects = getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &peer, &size) == 0;
    if (is_tcp(fd) && !(connects && is_own_host(reinterpret_cast<const sockaddr*>(&peer)))) {
      set_filters(fd, cut, connects);
    }
  }
  cut_ = cut;
  if (!cut) {
    std::ranges::for_each(std::exchange(closed_, {}), real_close);
  }
}

// One that is closed with unread data, or with a linger of 0, is reset and gone at once.
bool StreamOutage::outlives_close(int fd) const {
  const KeptErrno kept;
  const SocketEnd peer = is_tcp(fd) ? destination_of(fd, {}) : SocketEnd();
  int unread = 0;
  return peer && !is_own_host(peer.get()) && ioctl(fd, FIONREAD, &unread) == 0 && unread == 0 &&
         (linger_of(fd).l_onoff == 0 || linger_of(fd).l_linger > 0);
}

int StreamOutage::close(int fd) {
  constexpr std::int64_t second_ns = 1'000'000'000;
  if (!cut_ || !outlives_close(fd)) {
    return real_close(fd);
  }
  shutdown(fd, SHUT_RDWR);
  // With a linger, close would block until the network is back and the peer has answered, or it runs out.
  const linger wait = linger_of(fd);
  const std::int64_t gives_up_ns = run_now_ns() + (wait.l_onoff != 0 ? wait.l_linger * second_ns : 0);
  sleep_until_run(std::min(gives_up_ns, until_ns_.load()));
  std::unique_lock lock(mutex_);
  const std::int64_t now_ns = run_now_ns();
  set_linger(fd, (gives_up_ns - now_ns + second_ns - 1) / second_ns);
  if (cut_ && now_ns < until_ns_) {
    closed_.push_back(fcntl(fd, F_DUPFD_CLOEXEC, 0));
  } else {
    set_filters(fd, false, true);
  }
  lock.unlock();
  return real_close(fd);
}

void StreamOutage::schedule(std::int64_t from_ns, std::int64_t until_ns) {
  std::thread([=, this] {
    sleep_until_run(from_ns);
    until_ns_ = until_ns;
    set_cut(true);
    sleep_until_run(until_ns);
    set_cut(false);
  }).detach();
}

}  // namespace discobench

extern "C" int close(int fd) {
  discobench::StreamOutage* outage = discobench::StreamOutage::installed;
  return outage != nullptr ? outage->close(fd) : discobench::real_close(fd);
}

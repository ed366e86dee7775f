// The C library's socket calls. The program exports these, so the middleware's calls land here.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>

#include <cstring>

#include "tap/clock/waits.hpp"
#include "tap/sockets/send_buffer.hpp"
#include "tap/sockets/socket_log.hpp"
#include "tap/tap.hpp"

namespace {

using discobench::in_libc;
using discobench::is_internet;
using discobench::received_on;
using discobench::sent_on;
using discobench::SocketLog;
using discobench::Tap;

void log_sending(int fd, const msghdr& message) {
  if (SocketLog* log = SocketLog::installed) {
    log->sending(fd, message);
  }
}

/// In lockstep, the kernel is told a socket's timeout as so many times longer, which keeps it out of the way.
constexpr std::int64_t kept_timeout_factor = 10'000;
std::atomic<bool> has_receive_timeouts = false;

timeval scaled(const timeval& time, std::int64_t times, std::int64_t over) {
  constexpr std::int64_t longest_s = 100'000'000;
  const std::int64_t us =
      ((std::min<std::int64_t>(time.tv_sec, longest_s * over) * 1'000'000) + time.tv_usec) * times / over;
  return {us / 1'000'000, us % 1'000'000};
}

template <typename Call>
ssize_t sending(int fd, const msghdr& message, int flags, Call call) {
  discobench::lockstep::keep_pace();
  if (!discobench::await_room(fd, message, flags)) {
    return -1;
  }
  log_sending(fd, message);
  const ssize_t size = call();
  discobench::lockstep::note_sent();
  return size;
}

/// `call` takes the flags.
template <typename Call>
ssize_t receiving(int fd, int flags, Call call) {
  if (discobench::lockstep::page == nullptr) {
    return call(flags);
  }
  discobench::lockstep::keep_pace();
  if ((flags & (MSG_WAITALL | MSG_DONTWAIT)) != MSG_WAITALL) {
    const ssize_t size = call(flags | MSG_DONTWAIT);
    if (size >= 0 || errno != EAGAIN || (flags & MSG_DONTWAIT) != 0) {
      return size;
    }
  }
  timeval timeout{};
  if (socklen_t size = sizeof timeout; has_receive_timeouts) {
    getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, &size);
  }
  const timespec span{timeout.tv_sec, timeout.tv_usec * 1000};
  return discobench::wait_for(
      discobench::lab::Doing::awaiting_traffic, timerisset(&timeout) ? &span : nullptr,
      [&](const timespec* alarm) {
        return call(alarm != nullptr && alarm->tv_sec == 0 ? flags | MSG_DONTWAIT : flags);
      });
}

ssize_t real_sendmsg(int fd, const msghdr* message, int flags) {
  return sending(fd, *message, flags, [&] { return in_libc<"sendmsg">(sendmsg)(fd, message, flags); });
}

ssize_t real_recvmsg(int fd, msghdr* message, int flags) {
  return receiving(fd, flags, [&](int how) { return in_libc<"recvmsg">(recvmsg)(fd, message, how); });
}

// A message in one piece goes to the kernel by the call that the library chose, which is cheaper.
ssize_t real_sendto(int fd, const msghdr* message, int flags) {
  if (message->msg_controllen != 0) {
    return real_sendmsg(fd, message, flags);
  }
  return sending(fd, *message, flags, [&] {
    return in_libc<"sendto">(sendto)(fd, message->msg_iov->iov_base, message->msg_iov->iov_len, flags,
                                     static_cast<sockaddr*>(message->msg_name), message->msg_namelen);
  });
}

ssize_t real_recvfrom(int fd, msghdr* message, int flags) {
  return receiving(fd, flags, [&](int how) {
    return in_libc<"recvfrom">(recvfrom)(fd, message->msg_iov->iov_base, message->msg_iov->iov_len, how,
                                         static_cast<sockaddr*>(message->msg_name),
                                         message->msg_name != nullptr ? &message->msg_namelen : nullptr);
  });
}

ssize_t send_counted(Tap::Send call, int fd, const msghdr& message, int flags) {
  if (Tap* counting = Tap::of_stream(fd)) {
    return sent_on(counting, call(fd, &message, flags));
  }
  Tap* tap = Tap::installed;
  return tap != nullptr && is_internet(message.msg_name, message.msg_namelen)
             ? tap->send(call, fd, message, flags)
             : call(fd, &message, flags);
}

ssize_t send_through_tap(Tap::Send call, int fd, const msghdr& message, int flags) {
  const Tap* tap = Tap::installed;
  const auto onward = [&](const msghdr& allowed) { return send_counted(call, fd, allowed, flags); };
  return tap != nullptr && tap->confinement != nullptr
             ? tap->confinement->send(fd, message, std::cref(onward))
             : onward(message);
}

/// Nothing unless the option joins a multicast group on whichever interface the routes pick.
std::optional<int> join_on(unsigned interface, int fd, int level, int option, const void* value,
                           socklen_t size) {
  auto* const real = in_libc<"setsockopt">(setsockopt);
  if (ip_mreqn join{}; level == IPPROTO_IP && option == IP_ADD_MEMBERSHIP && size >= sizeof(ip_mreq)) {
    std::memcpy(&join, value, size < sizeof join ? sizeof(ip_mreq) : sizeof join);
    if (join.imr_address.s_addr == INADDR_ANY && join.imr_ifindex == 0) {
      join.imr_ifindex = static_cast<int>(interface);
      return real(fd, level, option, &join, sizeof join);
    }
  }
  if (ipv6_mreq join{}; level == IPPROTO_IPV6 && option == IPV6_JOIN_GROUP && size >= sizeof join) {
    std::memcpy(&join, value, sizeof join);
    if (join.ipv6mr_interface == 0) {
      join.ipv6mr_interface = interface;
      return real(fd, level, option, &join, sizeof join);
    }
  }
  return std::nullopt;
}

ssize_t receive_through_tap(Tap::Receive call, int fd, msghdr& message, int flags) {
  Tap* tap = Tap::installed;
  if (tap == nullptr || (flags & (MSG_PEEK | MSG_ERRQUEUE)) != 0 || message.msg_iovlen == 0) {
    return call(fd, &message, flags);
  }
  if (Tap* counting = Tap::of_stream(fd)) {
    return received_on(counting, call(fd, &message, flags));
  }
  if (message.msg_name != nullptr) {
    return tap->receive(call, fd, message, flags);
  }
  sockaddr_storage sender{};  // By which the tap knows a datagram
  message.msg_name = &sender;
  message.msg_namelen = sizeof sender;
  const ssize_t size = tap->receive(call, fd, message, flags);
  message.msg_name = nullptr;
  message.msg_namelen = 0;
  return size;
}

}  // namespace

extern "C" {

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  return send_through_tap(real_sendmsg, fd, *message, flags);
}

ssize_t sendto(int fd, const void* buf, size_t n, int flags, const sockaddr* addr, socklen_t addr_len) {
  iovec part{const_cast<void*>(buf), n};
  const msghdr message{
      .msg_name = const_cast<sockaddr*>(addr), .msg_namelen = addr_len, .msg_iov = &part, .msg_iovlen = 1};
  return send_through_tap(real_sendto, fd, message, flags);
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
  return receive_through_tap(real_recvmsg, fd, *message, flags);
}

ssize_t recvfrom(int fd, void* buf, size_t n, int flags, sockaddr* addr, socklen_t* addr_len) {
  iovec part{buf, n};
  msghdr message{.msg_name = addr,
                 .msg_namelen = addr_len != nullptr ? *addr_len : 0,
                 .msg_iov = &part,
                 .msg_iovlen = 1};
  const ssize_t size = receive_through_tap(real_recvfrom, fd, message, flags);
  if (addr_len != nullptr) {
    *addr_len = message.msg_namelen;
  }
  return size;
}

ssize_t send(int fd, const void* buf, size_t n, int flags) {
  return sendto(fd, buf, n, flags, nullptr, 0);
}

ssize_t recv(int fd, void* buf, size_t n, int flags) {
  return recvfrom(fd, buf, n, flags, nullptr, nullptr);
}

ssize_t writev(int fd, const iovec* iovec, int count) {
  auto* const real = in_libc<"writev">(writev);
  return sent_on(Tap::of_stream(fd), real(fd, iovec, count));
}

ssize_t readv(int fd, const iovec* iovec, int count) {
  auto* const real = in_libc<"readv">(readv);
  return received_on(Tap::of_stream(fd), real(fd, iovec, count));
}

int connect(int fd, const sockaddr* addr, socklen_t len) {
  auto* const real = in_libc<"connect">(connect);
  if (Tap* tap = is_internet(addr, len) ? Tap::of_stream(fd) : nullptr) {
    tap->opening_stream(fd, addr);
  }
  if (SocketLog* log = is_internet(addr, len) ? SocketLog::installed.load() : nullptr) {
    log->connecting(fd, addr);
  }
  return real(fd, addr, len);
}

int setsockopt(int fd, int level, int optname, const void* optval, socklen_t optlen) noexcept {
  auto* const real = in_libc<"setsockopt">(setsockopt);
  if (discobench::clocks_are_modelled() && level == SOL_SOCKET &&
      (optname == SO_RCVTIMEO || optname == SO_SNDTIMEO) && optlen == sizeof(timeval)) {
    const auto& given = *static_cast<const timeval*>(optval);
    const timeval timeout = discobench::lockstep::page != nullptr ? scaled(given, kept_timeout_factor, 1)
                                                                  : discobench::real_duration(given);
    has_receive_timeouts = has_receive_timeouts || optname == SO_RCVTIMEO;
    return real(fd, level, optname, &timeout, optlen);
  }
  if (auto* call = Tap::setting_no_delay.load();
      call != nullptr && level == IPPROTO_TCP && optname == TCP_NODELAY) {
    call();
  }
  Tap* tap = Tap::installed;
  if (tap != nullptr && tap->confinement != nullptr && optval != nullptr) {
    if (const auto joined =
            join_on(tap->confinement->multicast_interface(), fd, level, optname, optval, optlen)) {
      return *joined;
    }
  }
  const int result = real(fd, level, optname, optval, optlen);
  if (result == 0 && tap != nullptr && level == SOL_SOCKET &&
      (optname == SO_RCVBUF || optname == SO_SNDBUF) && optlen == sizeof(int)) {
    tap->meter.buffer_asked(fd, optname, *static_cast<const int*>(optval));
  }
  return result;
}

int getsockopt(int fd, int level, int optname, void* optval, socklen_t* optlen) noexcept {
  const int result = in_libc<"getsockopt">(getsockopt)(fd, level, optname, optval, optlen);
  if (result == 0 && level == SOL_SOCKET && (optname == SO_RCVTIMEO || optname == SO_SNDTIMEO) &&
      *optlen == sizeof(timeval)) {
    auto& kept = *static_cast<timeval*>(optval);
    kept = discobench::lockstep::page != nullptr ? scaled(kept, 1, kept_timeout_factor)
                                                 : discobench::slowed_duration(kept);
  }
  return result;
}

int bind(int fd, const sockaddr* addr, socklen_t len) noexcept {
  auto* const real = in_libc<"bind">(bind);
  if (Tap* tap = Tap::of_stream(fd)) {
    tap->opening_stream(fd, nullptr);
  }
  const int result = real(fd, addr, len);
  if (Tap* tap = Tap::installed; tap != nullptr && is_internet(addr, len)) {
    tap->meter.bound(fd, discobench::port_of(addr), result == 0);
    if (result != 0 && errno == EADDRINUSE && tap->confinement != nullptr) {
      tap->confinement->refused(discobench::port_of(addr));
      errno = EADDRINUSE;
    }
  }
  if (SocketLog* log = result == 0 && is_internet(addr, len) ? SocketLog::installed.load() : nullptr) {
    log->bound(fd);
  }
  return result;
}

}  // extern "C"

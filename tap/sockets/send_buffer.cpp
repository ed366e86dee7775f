#include "tap/sockets/send_buffer.hpp"

#include <arpa/inet.h>

#include <cstring>

#include "proto/counters.hpp"
#include "tap/clock/waits.hpp"
#include "tap/sockets/sockets.hpp"

namespace discobench {
namespace {

lab::Page* links_page = nullptr;
lab::Host* links_host = nullptr;
in6_addr own_ipv6{};
in_addr own_ipv4{};
in_addr wired_ipv4{};  // On its robot's /28, which has no modelled link

bool spares_the_link(const sockaddr* to) {
  if (to->sa_family == AF_INET) {
    const in_addr_t address = reinterpret_cast<const sockaddr_in*>(to)->sin_addr.s_addr;
    return address == own_ipv4.s_addr || ntohl(address) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ||
           ntohl(address) >> 4U == ntohl(wired_ipv4.s_addr) >> 4U;
  }
  const in6_addr& address = reinterpret_cast<const sockaddr_in6*>(to)->sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&address) || IN6_ARE_ADDR_EQUAL(&address, &own_ipv6);
}

std::uint32_t charge_for_datagram(std::size_t payload) {
  constexpr std::size_t in_a_fragment = 1480;
  return static_cast<std::uint32_t>(payload / in_a_fragment * lab::charge_for(in_a_fragment)) +
         lab::charge_for((payload % in_a_fragment) + udp4_frame_overhead);
}

template <typename Value>
Value option_of(int fd, int option) {
  Value value{};
  socklen_t size = sizeof value;
  getsockopt(fd, SOL_SOCKET, option, &value, &size);
  return value;
}

/// As the process's clock has it.
std::int64_t own_now_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ns_of(now);
}

/// False once that instant of the process's clock has come.
bool await_change(const lab::Futex& word, std::uint32_t seen, std::int64_t until_ns) {
  const timespec instant = timespec_of(until_ns);
  return wait_until(lab::Doing::awaiting_traffic, until_ns == lab::never_ns ? nullptr : &instant,
                    [&](const timespec* time) {
                      return in_libc<"syscall">(syscall)(SYS_futex, &word, FUTEX_WAIT_BITSET, seen, time,
                                                         nullptr, FUTEX_BITSET_MATCH_ANY);
                    }) == 0 ||
         errno != ETIMEDOUT;
}

std::uint32_t unseen_in(lab::Account& account) {
  if (const std::uint32_t look = links_page->looks; account.look.exchange(look) != look) {
    account.unseen = 0;
  }
  return account.unseen;
}

// A datagram that made no frame wakes nobody, so this does not wait for long.
void await_look(lab::Account& account) {
  constexpr std::int64_t patience_ns = 10'000'000;
  links_page->look_is_awaited = true;
  await_change(links_page->looks, account.look, own_now_ns() + patience_ns);
  account.unseen = 0;
}

// Linux lets a sender go on once its buffer is half empty.
bool await_half(lab::Account& account, std::uint32_t buffer, std::int64_t until_ns) {
  while (true) {
    const std::uint32_t seen = account.freed;
    account.wake_below = (buffer / 2) + 1;
    if (account.queued <= buffer / 2 || !links_page->has_links) {
      return true;
    }
    if (!await_change(account.freed, seen, until_ns)) {
      return false;
    }
  }
}

bool await_link(int fd, int flags, lab::Account& account, std::uint32_t buffer) {
  if ((flags & MSG_DONTWAIT) != 0 || (fcntl(fd, F_GETFL) & O_NONBLOCK) != 0) {
    return false;
  }
  const auto timeout = option_of<timeval>(fd, SO_SNDTIMEO);
  const std::int64_t timeout_ns = (timeout.tv_sec * 1'000'000'000) + (timeout.tv_usec * 1000);
  const std::int64_t began_ns = run_now_ns();
  const bool has_room =
      await_half(account, buffer, timeout_ns == 0 ? lab::never_ns : own_now_ns() + timeout_ns);
  links_host->send_blocked_ns += run_now_ns() - began_ns;
  return has_room;
}

}  // namespace

void charge_sends_to(lab::Page& page, std::uint32_t host, const char* own_address,
                     const char* wired_address) {
  inet_pton(AF_INET, wired_address, &wired_ipv4);
  inet_pton(AF_INET, own_address, &own_ipv4);
  inet_pton(AF_INET6, own_address, &own_ipv6);
  links_host = &page.host(host);
  links_page = &page;
}

bool await_room(int fd, const msghdr& message, int flags) {
  if (links_page == nullptr || !links_page->has_links ||
      !is_internet(message.msg_name, message.msg_namelen) ||
      spares_the_link(static_cast<const sockaddr*>(message.msg_name))) {
    return true;
  }
  constexpr std::uint32_t least_buffer = 4608;
  lab::Account& account = links_host->accounts[own_end_of(fd).port()];
  if (const std::uint32_t held = account.queued + unseen_in(account); held >= least_buffer) {
    const auto buffer = static_cast<std::uint32_t>(option_of<int>(fd, SO_SNDBUF));
    if (held >= buffer && account.queued < buffer) {
      await_look(account);
    }
    if (account.queued >= buffer && !await_link(fd, flags, account, buffer)) {
      errno = EAGAIN;
      return false;
    }
  }
  unseen_in(account);
  account.unseen += charge_for_datagram(size_of(message));
  return true;
}

}  // namespace discobench

// An outage on a lab that does not carry the frames itself: it cuts a process off from the other hosts. It
// changes nothing outside the process, so it needs no privilege, and cannot outlast it.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

namespace discobench {

class Outage {
 public:
  /// With the host's own address.
  void schedule(const std::string& address, std::int64_t from_ns, std::int64_t until_ns);

  [[nodiscard]] bool is_scheduled() const { return until_ns_.load(std::memory_order_acquire) != 0; }
  /// Whether, right now, nothing passes between the process and this IPv4 or IPv6 address.
  [[nodiscard]] bool cuts(const void* address) const;
  /// In place of `call`. A datagram that cannot pass seems sent, and a multicast still reaches the host
  /// itself.
  ssize_t send(ssize_t (*call)(int, const msghdr*, int), int fd, const msghdr& message, int flags);

 private:
  in6_addr own_{};  // IPv4 is mapped
  std::atomic<std::int64_t> from_ns_ = 0;
  std::atomic<std::int64_t> until_ns_ = 0;
  std::mutex multicast_;  // Threads share a socket, and so its hop limit
};

}  // namespace discobench

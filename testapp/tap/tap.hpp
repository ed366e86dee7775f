// The wire tap: the one vendor-neutral place that sees each UDP datagram of the process. libc.cpp routes the
// C library's socket calls through it, and it passes them through the filters and by the meter.
#pragma once

#include <sys/socket.h>

#include "testapp/tap/filters.hpp"
#include "testapp/tap/meter.hpp"

namespace discobench {

class Tap {
 public:
  /// The system call that a send or a receive comes down to.
  using Send = ssize_t (*)(int, const msghdr*, int);
  using Receive = ssize_t (*)(int, msghdr*, int);

  /// The filters come in the order in which a received datagram meets them.
  Tap(Meter& counting, std::vector<std::unique_ptr<DatagramFilter>> filters);

  /// The tap of this process, once there is one. It must then last until the process ends.
  static inline std::atomic<Tap*> installed = nullptr;

  /// Discovery is over and samples are being timed: from now on no datagram is classified or locked for.
  void samples_begin();

  ssize_t send(Send call, int fd, const msghdr& message, int flags);
  ssize_t receive(Receive call, int fd, msghdr& message, int flags);

  Meter& meter;

 private:
  std::vector<std::unique_ptr<DatagramFilter>> filters_;
  bool rewrites_;
  bool encrypts_;
  std::atomic<bool> classifies_ = true;
};

/// IPv4 or IPv6. A stream socket's sends and receives carry no address, so this marks a datagram.
bool is_internet(const void* address, socklen_t size);

}  // namespace discobench

// The wire tap: the one vendor-neutral place that sees each UDP datagram of the participant.
// libc.cpp routes the C library's socket calls through it.
#pragma once

#include <sys/socket.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "proto/counters.hpp"
#include "proto/participant.pb.h"
#include "testapp/tap/protection.hpp"

namespace discobench {

class Tap {
 public:
  /// The system call that a send or a receive comes down to.
  using Send = ssize_t (*)(int, const msghdr*, int);
  using Receive = ssize_t (*)(int, msghdr*, int);

  /// `protector` may be null.
  Tap(Counters& counters, std::unique_ptr<Protector> protector);

  /// The tap of this process, once there is one. It must then last until the process ends.
  static inline std::atomic<Tap*> installed = nullptr;

  /// From now on the library handles one received datagram at a time, across all of its threads.
  void serialise_receivers() { serialised_ = true; }
  /// From now on the totals leave a trail of checkpoints.
  void begin_checkpoints();
  /// From now on this share of the received RTPS datagrams is dropped. Which ones follows from the
  /// seed and the participant.
  void begin_loss(const v1::Conditions& conditions, std::uint32_t participant);
  /// Discovery is over and samples are being timed: from now on no datagram is classified, copied or
  /// locked for, and all count as `user`.
  void count_only();

  ssize_t send(Send call, int fd, const msghdr& message, int flags);
  ssize_t receive(Receive call, int fd, msghdr& message, int flags);
  void buffer_asked(int fd, int option, int bytes);
  void bound(int fd, bool chosen_port, bool succeeded);

 private:
  ssize_t receive_protected(Receive call, int fd, msghdr& message, int flags);
  void count_sent(rtps::Bytes plain, std::size_t wire_size);
  void count_received(rtps::Bytes header, std::size_t wire_size);
  void count_unclassified(ssize_t sent);
  void checkpoint();
  bool drops(rtps::Bytes header);

  Counters& counters_;
  std::span<Counter> heard_;
  std::unique_ptr<Protector> protector_;
  std::atomic<bool> serialised_ = false;
  std::atomic<bool> count_only_ = false;
  std::atomic<std::uint64_t> loss_threshold_ = 0;  // Out of 2^32
  std::atomic<std::uint64_t> loss_state_ = 0;
  std::mutex handling_;
  std::atomic<bool> checkpoints_ = false;
  std::atomic<std::int64_t> next_checkpoint_ns_ = 0;
  std::mutex checkpoint_mutex_;
};

/// The CPU time of this process.
std::uint64_t cpu_time_ns();

/// IPv4 or IPv6. A stream socket's sends and receives carry no address, so this marks a datagram.
bool is_internet(const void* address, socklen_t size);

}  // namespace discobench

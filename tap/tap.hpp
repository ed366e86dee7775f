// The wire tap: the one vendor-neutral place that sees each UDP datagram of the process. libc.cpp routes the
// C library's socket calls through it, and it passes them through the filters and by the meter.
#pragma once

#include <sys/socket.h>
#include <functional>
#include <memory>
#include <optional>
#include "proto/participant.pb.h"
#include "tap/meter.hpp"
#include "tap/outage.hpp"
#include "tap/protection.hpp"
#include "tap/sockets.hpp"

namespace discobench {

// What may be put between a library and the network. A run that asks for none has none.

using Datagram = std::span<std::uint8_t>;
/// Room for any datagram. Its pages cost no memory until they are used.
using DatagramBuffer = std::array<std::uint8_t, 65536 + Protector::max_overhead>;

/// A bare header from nobody is how to drop a datagram: reading again would block a library's thread, and an
/// empty read floods its log.
inline constexpr std::array<std::uint8_t, rtps::header_size> no_message{'R', 'T', 'P', 'S', 2, 1};

/// Called on any of the library's threads.
class DatagramFilter {
 public:
  virtual ~DatagramFilter() = default;
  /// What to send in its place.
  virtual rtps::Bytes outgoing(rtps::Bytes datagram) { return datagram; }
  /// What is left of it, or nothing to drop it. Unless some filter `rewrites`, it gets only the header.
  virtual std::optional<Datagram> incoming(Datagram datagram) { return datagram; }
  /// A thread handles a datagram from the first of these to the second.
  virtual void delivering() {}
  virtual void awaiting() {}
  /// Discovery is over, and samples are being timed.
  virtual void samples_begin() {}

  bool rewrites = false;
  bool encrypts = false;
};

/// Drops a share of the received RTPS datagrams. Which ones follows from the seed and the participant.
std::unique_ptr<DatagramFilter> loss_filter(double percent, std::uint64_t seed, std::uint32_t participant,
                                            bool only_samples, Counter& dropped);
std::unique_ptr<DatagramFilter> protection_filter(v1::Protection protection, std::string key,
                                                  Counter& rejected);
/// During discovery, the library handles one received datagram at a time, across all of its threads.
std::unique_ptr<DatagramFilter> one_at_a_time_filter();

/// Is shown each whole datagram as the library has it, on any of the library's threads.
class DatagramWatcher {
 public:
  virtual ~DatagramWatcher() = default;
  /// Before it leaves.
  virtual void sending(rtps::Bytes datagram) = 0;
  /// Once it has been counted.
  virtual void received(rtps::Bytes datagram) = 0;
};

/// Decides what somebody's own program may send, and where it listens.
class Confinement {
 public:
  virtual ~Confinement() = default;
  /// Is shown every message for any socket. It passes that or another on to `onward`, or drops it.
  virtual ssize_t send(int fd, const msghdr& message,
                       const std::function<ssize_t(const msghdr&)>& onward) = 0;
  /// The index of the interface on which to join a multicast group, if the program leaves that open.
  [[nodiscard]] virtual unsigned multicast_interface() const = 0;
};

class Tap {
 public:
  /// The system call that a send or a receive comes down to.
  using Send = ssize_t (*)(int, const msghdr*, int);
  using Receive = ssize_t (*)(int, msghdr*, int);

  /// The filters come in the order in which a received datagram meets them.
  Tap(Meter& counting, std::vector<std::unique_ptr<DatagramFilter>> filters);

  /// The tap of this process, once there is one. It must then last until the process ends.
  static inline std::atomic<Tap*> installed = nullptr;

  /// Called before TCP_NODELAY is set on a socket, whether or not a tap is installed.
  static inline std::atomic<void (*)()> setting_no_delay = nullptr;

  /// While a thread has this set, what it sends is the probe's, which neither end counts as traffic.
  static inline thread_local bool probing = false;

  /// Discovery is over and samples are being timed: from now on no datagram is classified or locked for.
  void samples_begin();

  ssize_t send(Send call, int fd, const msghdr& message, int flags);
  ssize_t receive(Receive call, int fd, msghdr& message, int flags);

  Meter& meter;
  Outage outage;
  /// Set where participants discover over TCP, whose payload then counts. It is told of each such socket as
  /// that is bound, or before it connects to a peer.
  std::function<void(int fd, const sockaddr* peer)> opening_stream;
  // Set before it is installed.
  DatagramWatcher* watcher = nullptr;
  Confinement* confinement = nullptr;

 private:
  ssize_t send_probe(Send call, int fd, const msghdr& message, int flags);

  std::vector<std::unique_ptr<DatagramFilter>> filters_;
  bool rewrites_;
  bool encrypts_;
  std::atomic<bool> classifies_ = true;
};

/// The first `limit` bytes of a message in one piece, until this thread asks again. A library may pass a
/// dozen.
Datagram gather(const msghdr& message, std::size_t limit);

}  // namespace discobench

// The wire tap: the one vendor-neutral place that sees each UDP datagram of the process. libc.cpp routes the
// C library's socket calls through it, and it passes them through the filters and by the meter.
#pragma once

#include <sys/socket.h>
#include <functional>
#include <memory>
#include <optional>
#include "tap/answer_hold.hpp"
#include "tap/faults/loss.hpp"
#include "tap/faults/outage.hpp"
#include "tap/filters.hpp"
#include "tap/meter.hpp"
#include "tap/sockets/sockets.hpp"

namespace discobench {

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
  /// The program has asked for a port that is taken.
  virtual void refused(std::uint32_t port) = 0;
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

  /// Null unless the installed tap counts this socket as a stream.
  static Tap* of_stream(int fd) {
    Tap* tap = installed;
    return tap != nullptr && tap->opening_stream && is_tcp(fd) ? tap : nullptr;
  }

  /// Called before TCP_NODELAY is set on a socket, whether or not a tap is installed.
  static inline std::atomic<void (*)()> setting_no_delay = nullptr;

  /// While a thread has this set, what it sends is the probe's, which neither end counts as traffic.
  static inline thread_local bool probing = false;

  /// Discovery is over and samples are being timed: from now on no datagram is classified or locked for.
  void samples_begin();

  ssize_t send(Send call, int fd, const msghdr& message, int flags);
  ssize_t receive(Receive call, int fd, msghdr& message, int flags);

  Meter& meter;
  Loss loss;
  Outage outage;
  AnswerHold answers;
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

// These count what a call on a stream has returned, if there is a tap, and pass it on.

inline ssize_t sent_on(Tap* tap, ssize_t size) {
  if (tap != nullptr && size > 0) {
    tap->meter.count_sent(size);
  }
  return size;
}

inline ssize_t received_on(Tap* tap, ssize_t size) {
  if (tap != nullptr && size > 0) {
    tap->meter.count_received({}, size);
  }
  return size;
}

/// The first `limit` bytes of a message in one piece, until this thread asks again. A library may pass a
/// dozen.
Datagram gather(const msghdr& message, std::size_t limit);

}  // namespace discobench

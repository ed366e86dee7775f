// Keeps an app's RTPS on the lab's interface and loopback. It needs no privilege.
#pragma once

#include <ifaddrs.h>
#include <netinet/in.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/rtps/announcement.hpp"
#include "tap/sockets/sockets.hpp"

namespace discobench::app {

/// For any thread.
class LabInterface {
 public:
  explicit LabInterface(const std::string& name);

  /// That of this process, once there is one. It must then last until the process ends.
  static inline std::atomic<LabInterface*> installed = nullptr;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] unsigned index() const { return index_; }

  /// Takes the other interfaces out of a list, so that a library neither picks nor announces them.
  void hide_others(ifaddrs* list) const;
  /// Has the kernel drop the RTPS that comes to a UDP socket by another interface.
  void close_to_others(int fd) const;
  /// The control messages with which a datagram can leave by no other interface: the program's own, and one
  /// that names the interface. Nothing if it is meant for another.
  std::optional<std::vector<std::uint8_t>> controls_for(int fd, const msghdr& message);

 private:
  enum class Way : std::uint8_t { any, loopback, lab, other };

  /// The interface that has one of the host's own addresses; `any` for all other addresses.
  Way holder_of(const rtps::Address& address);
  Way route_to(const SocketEnd& destination);
  Way multicast_way(int fd, bool ipv4);

  std::string name_;
  unsigned index_;
  std::mutex mutex_;
  std::map<rtps::Address, Way> holders_;
  std::map<rtps::Address, Way> routes_;
};

}  // namespace discobench::app

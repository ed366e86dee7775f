// What a host's interface sends, without the traffic that controls the run.
#pragma once

#include <linux/inet_diag.h>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>
#include "common/file.hpp"

namespace discobench {

/// The manager may reach the agent through the same interface. Whichever program carries that, it is one of
/// the TCP connections that were open before the run, so all of those are left out.
class NetworkMeter {
 public:
  struct Sent {
    std::int64_t bytes = 0;  // In whole frames
    std::int64_t packets = 0;

    Sent operator-(const Sent& other) const { return {bytes - other.bytes, packets - other.packets}; }
  };

  /// `carried` may take the place of the interface's own count of bytes.
  NetworkMeter(const std::string& interface, const std::atomic<std::uint64_t>* carried);

  /// Since this was made, less so many bytes. Always 0 on loopback.
  Sent sent(std::uint64_t less);
  /// While the host is cut off, what its interface sends reaches no network, and does not count.
  void set_cut_off(bool cut_off, std::uint64_t less);

 private:
  struct Connection {
    std::uint8_t family = 0;
    inet_diag_sockid id{};
    Sent sent;
  };

  /// All of a family, or only that one, if it is still open.
  [[nodiscard]] std::vector<Connection> ask_kernel(std::uint8_t family, const inet_diag_sockid* only) const;
  Sent read();

  std::string interface_;
  const std::atomic<std::uint64_t>* carried_;
  Descriptor counters_;
  Descriptor netlink_;
  std::vector<Connection> connections_;
  Sent left_out_;
  bool cut_off_ = false;
  Sent sent_;
};

}  // namespace discobench

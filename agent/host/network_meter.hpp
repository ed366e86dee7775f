// What a host's interface sends, without the traffic that controls the run.
#pragma once

#include <linux/inet_diag.h>
#include <cstdint>
#include <string>
#include <vector>
#include "common/file.hpp"

namespace discobench {

/// The manager may reach the agent through the same interface. Whichever program carries that, it is one of
/// the TCP connections that were open before the run, so all of those are left out.
class NetworkMeter {
 public:
  explicit NetworkMeter(const std::string& interface);

  /// In whole frames, since this was made. Always 0 on loopback.
  std::uint64_t bytes_sent(std::uint64_t less);
  /// While the host is cut off, what its interface sends reaches no network, and does not count.
  void set_cut_off(bool cut_off, std::uint64_t less);

 private:
  struct Connection {
    std::uint8_t family = 0;
    inet_diag_sockid id{};
    std::uint64_t bytes_sent = 0;
  };

  /// All of a family, or only that one, if it is still open.
  [[nodiscard]] std::vector<Connection> ask_kernel(std::uint8_t family, const inet_diag_sockid* only) const;
  std::int64_t read();

  std::string interface_;
  Descriptor counters_;
  Descriptor netlink_;
  std::vector<Connection> connections_;
  std::int64_t left_out_ = 0;
  bool cut_off_ = false;
  std::int64_t sent_ = 0;
};

}  // namespace discobench

// Where a capture was taken, and so what its silence proves. With the captures of two hosts, also what was
// lost between them.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "monitor/captures/frames/frame.hpp"

namespace discobench::captures {

bool is_loopback(const IpAddress& address);

/// What one address sent to a host, by the captures of both.
struct Crossing {
  IpAddress from{};
  IpAddress to{};
  std::uint64_t sent = 0;  // Without those that may still have been under way
  std::uint64_t arrived = 0;
  std::int64_t fastest_ns = never;
  std::int64_t slowest_ns = 0;
  std::int64_t dark_from_ns = 0;  // The longest time in which none of several arrived
  std::int64_t dark_until_ns = 0;
};

class Hosts {
 public:
  /// For each copy of a packet of RTPS. `identity` is the same for all copies.
  void add(const Frame& frame, const IpPacket& packet, std::uint64_t identity, std::int64_t now_ns);
  /// The capture is taken on the host with this address.
  void claim(const IpAddress& address, std::size_t source = 1);
  void forget(std::int64_t before_ns);

  [[nodiscard]] bool is_captured(const IpAddress& address) const { return owners_.contains(address); }
  [[nodiscard]] bool is_captured_elsewhere(const IpAddress& address, const Frame& frame) const;
  /// Whether unicast between the two would be in the capture.
  [[nodiscard]] bool shows_unicast(const IpAddress& one, const IpAddress& other) const;
  [[nodiscard]] std::vector<Crossing> crossings() const;

 private:
  struct Passage {
    Crossing counts;
    std::deque<std::pair<std::uint64_t, std::int64_t>> under_way;  // Identities, and when each was sent
  };
  struct Source {
    std::optional<IpAddress> address;
    std::set<IpAddress> groups;  // It sends to these, and so listens to them
    std::int64_t last_ns = 0;
  };

  void note_sent(const IpAddress& from, std::size_t to, std::uint64_t identity, std::int64_t now_ns);
  void note_arrived(const IpAddress& from, std::size_t at, std::uint64_t identity, std::int64_t now_ns);
  [[nodiscard]] std::size_t owner_of(const IpAddress& address) const;

  std::map<IpAddress, std::size_t> owners_;  // The source that has its outgoing frames; 0 if several have
  std::map<std::size_t, Source> sources_;
  std::unordered_map<std::uint64_t, std::int64_t> paths_;  // When unicast last passed between two addresses
  std::map<std::pair<IpAddress, std::size_t>, Passage> passages_;
};

}  // namespace discobench::captures

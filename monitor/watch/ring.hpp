// The last minutes of discovery traffic, without users' samples.
#pragma once

#include <cstdio>
#include <deque>
#include <unordered_map>
#include <vector>

#include "monitor/captures/wire/capture.hpp"

namespace discobench::watch {

/// How long the watch remembers packets, and participants that have gone.
inline constexpr std::int64_t memory_ns = 300 * captures::second_ns;

class Ring {
 public:
  explicit Ring(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Keeps what it has of discovery. Any datagram renews a lease, so of the others it keeps a header now and
  /// then. The capture must have followed it.
  void add(const captures::Datagram& datagram, const captures::Participant* sender,
           const captures::Capture& capture);
  void drop_before(std::int64_t unix_ns);

  /// As a pcap file that ends at that time, with all times later by `shift_ns`. Throws if it cannot be
  /// written.
  void write(int fd, std::int64_t unix_ns, std::int64_t shift_ns = 0) const;
  [[nodiscard]] std::size_t file_size() const;
  [[nodiscard]] std::int64_t oldest_unix_ns() const {
    return frames_.empty() ? captures::never : frames_.front().at_ns;
  }

 private:
  struct Kept {
    std::int64_t at_ns = 0;
    std::vector<std::uint8_t> bytes;  // A frame as `-i any` gives it
  };

  void drop_oldest();

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::uint16_t ip_id_ = 0;
  std::deque<Kept> frames_;
  std::unordered_map<captures::Id, std::int64_t> last_kept_ns_;
  std::vector<std::uint8_t> payload_;
};

}  // namespace discobench::watch

// From frames to RTPS datagrams.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <unordered_map>
#include <vector>

#include "common/rtps/announcement.hpp"
#include "monitor/captures/frames/hosts.hpp"

namespace discobench::captures {

struct Datagram {
  std::int64_t at_ns = 0;
  rtps::Locator source;
  rtps::Locator destination;
  std::size_t size = 0;  // Of its payload, of which `payload` is what was captured
  rtps::Bytes payload;
  bool is_late_copy =
      false;  // Perhaps: its sender's own capture is read too, and did not have it just before
};

struct PacketCounts {
  std::uint64_t frames = 0;
  std::uint64_t duplicates = 0;          // Of RTPS datagrams, as are the rest
  std::uint64_t perhaps_duplicates = 0;  // These are counted as sent
  std::uint64_t cut_short = 0;
  std::uint64_t lacking_fragments = 0;
};

/// Gives each RTPS datagram once, with its fragments put together, in memory that does not grow.
class DatagramReader {
 public:
  using Take = std::function<void(const Datagram&)>;

  void add(const Frame& frame, const Take& take);
  void finish(const Take& take);

  PacketCounts counts;
  Hosts hosts;

 private:
  struct Partial {
    IpPacket first;  // Without its payload
    std::uint64_t vantage = 0;
    std::int64_t began_ns = 0;
    std::vector<std::uint8_t> bytes;
    struct Piece {
      std::size_t size = 0;
      std::size_t captured = 0;
    };
    std::map<std::size_t, Piece> pieces;  // By their offsets
    std::size_t size = 0;                 // Once the last has come
  };
  /// How often equal datagrams were seen at the last two places that saw one.
  struct Copies {
    std::int64_t at_ns = 0;
    std::array<std::uint32_t, 2> vantages{};
    std::array<std::uint32_t, 2> seen{};
    std::uint32_t counted = 0;
  };

  void add_fragment(const IpPacket& packet, std::uint64_t vantage, const Take& take);
  void close(std::list<Partial>::iterator partial, const Take& take);
  void deliver(const IpPacket& packet, bool is_copy, bool lacks_fragments, const Take& take);
  bool is_duplicate(const IpPacket& packet, std::uint64_t identity, std::uint64_t place);

  std::int64_t now_ns_ = 0;
  bool from_another_capture_ = false;  // The present frame's sender has one of its own
  std::list<Partial> partials_;        // The oldest first
  std::unordered_map<std::uint64_t, Copies> recent_;
  std::unordered_map<std::uint64_t, Copies> older_;
  std::int64_t recent_since_ns_ = 0;
};

}  // namespace discobench::captures

// From capture files to UDP datagrams.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/rtps/announcement.hpp"

namespace discobench::captures {

inline constexpr std::int64_t second_ns = 1'000'000'000;

struct Frame {
  std::int64_t at_ns = 0;  // Since 1970
  int link_type = 0;       // libpcap's
  std::size_t source = 0;  // Differs between files that overlap in time
  rtps::Bytes bytes;
  bool after_all_others = false;  // It is the first of a file that overlaps with no earlier one
};

/// Gives the frames of all files in the order of their times, and then what was wrong with the files. Throws
/// bad input for one that is no capture. `-` is standard input.
std::vector<std::string> read_frames(const std::vector<std::string>& files,
                                     const std::function<void(const Frame&)>& take);

/// One of UDP, or a fragment of one.
struct IpPacket {
  rtps::Address source{};
  rtps::Address destination{};
  std::uint32_t id = 0;  // 0 if it has none
  std::size_t offset = 0;
  bool more_follow = false;
  std::size_t size = 0;  // Of its payload, of which `payload` is what was captured
  rtps::Bytes payload;
  std::uint64_t vantage = 0;  // Differs for copies that were taken at different places, where the frame tells
};

bool is_known_link_type(int link_type);
std::optional<IpPacket> udp_packet_in(const Frame& frame);

struct Datagram {
  std::int64_t at_ns = 0;
  rtps::Locator source;
  rtps::Locator destination;
  std::size_t size = 0;  // Of its payload, of which `payload` is what was captured
  rtps::Bytes payload;
};

bool is_multicast(const rtps::Address& address);
std::string to_text(const rtps::Address& address);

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

  explicit DatagramReader(Take take) : take_(std::move(take)) {}

  void add(const Frame& frame);
  void finish();

  PacketCounts counts;

 private:
  struct Partial {
    IpPacket first;  // Without its payload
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

  void add_fragment(const IpPacket& packet);
  void close(std::list<Partial>::iterator partial);
  void deliver(const IpPacket& packet, bool lacks_fragments);
  bool is_duplicate(const IpPacket& packet);

  Take take_;
  std::int64_t now_ns_ = 0;
  std::list<Partial> partials_;  // The oldest first
  std::unordered_map<std::uint64_t, Copies> recent_;
  std::unordered_map<std::uint64_t, Copies> older_;
  std::int64_t recent_since_ns_ = 0;
};

}  // namespace discobench::captures

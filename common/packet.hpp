// The UDP and TCP packets of a capture of all of a host's interfaces, as far as they tell whose they are.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>

namespace discobench {

struct HostPacket {
  enum class Kind : std::uint8_t { datagram, later_fragment, syn, segment };
  struct End {
    std::array<std::uint8_t, 16> address{};  // IPv4 is in the first four
    std::uint16_t port = 0;                  // 0 in a later fragment

    auto operator<=>(const End&) const = default;
  };

  Kind kind = Kind::datagram;
  bool sent_here = false;
  End source;
  End destination;
  std::optional<std::uint32_t> fragment_id;  // Of a datagram's first fragment too
  std::uint32_t number = 0;                  // TCP's sequence number, or a fragment's offset
  std::span<const std::uint8_t> payload;     // Of UDP
};

/// From a frame of the link type LINUX_SLL. Nothing for any other protocol.
std::optional<HostPacket> read_host_packet(std::span<const std::uint8_t> frame);

/// Lets the SYN that opens a TCP connection decide for all of its segments, in both directions.
class ConnectionFilter {
 public:
  /// Takes the packets in their order. `wanted` is asked about new SYNs, and about all of UDP.
  bool keeps(const HostPacket& packet, const std::function<bool()>& wanted);

 private:
  std::map<std::pair<HostPacket::End, HostPacket::End>, std::uint32_t> first_numbers_;
};

}  // namespace discobench

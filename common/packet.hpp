// The one decoder of captured frames: their link, IP, UDP and TCP headers. Any bytes are safe to give it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace discobench {

/// What stands before the IP header.
enum class LinkType : std::uint8_t { ethernet, linux_cooked, linux_cooked_2, bsd_loopback, none };

/// IPv4 is mapped into IPv6.
using IpAddress = std::array<std::uint8_t, 16>;

bool is_multicast(const IpAddress& address);
std::string address_text(const IpAddress& address);
/// ADDRESS:PORT, with brackets around an IPv6 address.
std::string with_port(const std::string& address, unsigned port);

/// One of IPv4 or IPv6, or a fragment of one.
struct IpPacket {
  IpAddress source{};
  IpAddress destination{};
  std::uint32_t protocol = 0;
  std::uint32_t id = 0;  // 0 if it has none
  std::size_t offset = 0;
  bool more_follow = false;
  std::size_t size = 0;  // Of its payload, of which `payload` is what was captured
  std::span<const std::uint8_t> payload;
  std::span<const std::uint8_t> link_header;

  [[nodiscard]] bool is_fragment() const { return offset > 0 || more_follow; }
};

/// Nothing for any other protocol. The packet refers to the frame.
std::optional<IpPacket> read_ip_packet(LinkType link, std::span<const std::uint8_t> frame);

struct UdpDatagram {
  std::uint16_t source_port = 0;
  std::uint16_t destination_port = 0;
  std::size_t size = 0;                   // Of its payload, as the header states it
  std::span<const std::uint8_t> payload;  // As much of that as there is
};

inline constexpr std::size_t udp_header_size = 8;

/// From the payload of an IP packet, or of its first fragment.
UdpDatagram read_udp(std::span<const std::uint8_t> bytes);

/// A UDP or TCP packet in a capture of all of a host's interfaces, as far as it tells whose it is.
struct HostPacket {
  enum class Kind : std::uint8_t { datagram, later_fragment, syn, segment };
  struct End {
    IpAddress address{};
    std::uint16_t port = 0;  // 0 in a later fragment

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

/// From a frame of `LinkType::linux_cooked`. Nothing for any other protocol.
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

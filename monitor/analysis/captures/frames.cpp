// The headers below UDP.
#include <arpa/inet.h>
#include <pcap/pcap.h>

#include "monitor/analysis/captures/packets.hpp"

namespace discobench::captures {
namespace {

using rtps::Fields;

struct LinkLayout {
  std::size_t header = 0;
  std::optional<std::size_t> ether_type_at;
};

std::optional<LinkLayout> layout_of(int link_type) {
  switch (link_type) {
    case DLT_EN10MB:
      return LinkLayout{14, 12};
    case DLT_LINUX_SLL:
      return LinkLayout{16, 14};
    case DLT_LINUX_SLL2:
      return LinkLayout{20, 0};
    case DLT_NULL:
    case DLT_LOOP:
      return LinkLayout{4};
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return LinkLayout{};
    default:
      return std::nullopt;
  }
}

/// A capture of what a card segments itself has 0 for the length.
std::optional<IpPacket> with_payload(IpPacket packet, const Fields& ip, std::size_t header,
                                     std::size_t total) {
  total = total == 0 ? ip.bytes.size() : total;
  if (total < header) {
    return std::nullopt;
  }
  packet.size = total - header;
  packet.payload = ip.part(header, packet.size).bytes;
  return packet;
}

std::optional<IpPacket> udp_in_ipv4(const Fields& ip) {
  const std::size_t header = std::size_t{ip.number(0, 1) & 0xfU} * 4;
  if (header < 20 || ip.bytes.size() < header || ip.number(9, 1) != IPPROTO_UDP) {
    return std::nullopt;
  }
  return with_payload({.source = rtps::address_of(ip.part(12, 4).bytes),
                       .destination = rtps::address_of(ip.part(16, 4).bytes),
                       .id = ip.u16(4),
                       .offset = std::size_t{ip.u16(6) & 0x1fffU} * 8,
                       .more_follow = (ip.u16(6) & 0x2000U) != 0},
                      ip, header, ip.u16(2));
}

std::optional<IpPacket> udp_in_ipv6(const Fields& ip) {
  constexpr std::size_t fixed = 40;
  IpPacket packet{rtps::address_of(ip.part(8, 16).bytes), rtps::address_of(ip.part(24, 16).bytes)};
  std::uint32_t next = ip.number(6, 1);
  for (std::size_t header = fixed; header < ip.bytes.size();) {
    if (next == IPPROTO_UDP) {
      return with_payload(packet, ip, header, ip.u16(4) == 0 ? 0 : fixed + ip.u16(4));
    }
    if (next == IPPROTO_FRAGMENT) {
      packet.offset = ip.u16(header + 2) & 0xfff8U;
      packet.more_follow = (ip.u16(header + 2) & 1U) != 0;
      packet.id = ip.u32(header + 4);
    } else if (next != IPPROTO_HOPOPTS && next != IPPROTO_ROUTING && next != IPPROTO_DSTOPTS) {
      break;
    }
    const std::size_t size = next == IPPROTO_FRAGMENT ? 8 : 8 * (std::size_t{ip.number(header + 1, 1)} + 1);
    next = ip.number(header, 1);
    header += size;
  }
  return std::nullopt;
}

bool is_mapped(const rtps::Address& address) {
  return address == rtps::address_of(rtps::Bytes(address).last(4));
}

}  // namespace

bool is_known_link_type(int link_type) {
  return layout_of(link_type).has_value();
}

std::optional<IpPacket> udp_packet_in(const Frame& frame) {
  constexpr std::uint32_t ipv4 = 0x0800;
  constexpr std::uint32_t ipv6 = 0x86dd;
  const Fields all{frame.bytes};
  auto [header, ether_type_at] = layout_of(frame.link_type).value_or(LinkLayout());
  if (ether_type_at) {
    std::uint32_t type = all.u16(*ether_type_at);
    for (; type == 0x8100 || type == 0x88a8 || type == 0x9100; header += 4) {  // The tags of VLANs
      type = all.u16(header + 2);
    }
    if (type != ipv4 && type != ipv6) {
      return std::nullopt;
    }
  }
  const Fields ip = all.part(header);
  const std::uint32_t version = ip.number(0, 1) >> 4U;
  std::optional<IpPacket> packet = version == 4   ? udp_in_ipv4(ip)
                                   : version == 6 ? udp_in_ipv6(ip)
                                                  : std::nullopt;
  if (packet) {
    packet->vantage = rtps::mix(frame.source + 1);
    for (const std::uint8_t byte : all.part(0, header).bytes) {
      packet->vantage = (packet->vantage * 31) + byte;
    }
  }
  return packet;
}

bool is_multicast(const rtps::Address& address) {
  return is_mapped(address) ? address[12] >> 4U == 0xe : address[0] == 0xff;
}

std::string to_text(const rtps::Address& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return is_mapped(address) ? inet_ntop(AF_INET, &address[12], text.data(), text.size())
                            : inet_ntop(AF_INET6, address.data(), text.data(), text.size());
}

}  // namespace discobench::captures

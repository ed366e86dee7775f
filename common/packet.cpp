#include "common/packet.hpp"

#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <netinet/in.h>

#include <algorithm>

namespace discobench {
namespace {

using Octets = std::span<const std::uint8_t>;

/// As much of that stretch as there is.
Octets stretch(Octets bytes, std::size_t at, std::size_t size = SIZE_MAX) {
  const Octets rest = bytes.subspan(std::min(at, bytes.size()));
  return rest.first(std::min(size, rest.size()));
}

std::uint32_t big_endian(Octets bytes, std::size_t at, std::size_t size) {
  std::uint32_t number = 0;
  for (const std::uint8_t byte : stretch(bytes, at, size)) {
    number = number << 8U | byte;
  }
  return number;
}

std::uint16_t port_at(Octets bytes, std::size_t at) {
  return static_cast<std::uint16_t>(big_endian(bytes, at, 2));
}

IpAddress mapped(Octets ipv4_or_ipv6) {
  IpAddress address{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  std::ranges::copy_backward(ipv4_or_ipv6, address.end());
  return address;
}

bool is_ipv4(const IpAddress& address) {
  return address == mapped(Octets(address).last(4));
}

/// Nothing if the header names another protocol than IP.
std::optional<std::size_t> link_header_size(LinkType link, Octets frame) {
  const auto with_tags = [&](std::size_t size, std::size_t type_at) {
    std::uint32_t type = big_endian(frame, type_at, 2);
    for (; type == ETHERTYPE_VLAN || type == 0x88a8 || type == 0x9100; size += 4) {  // Also VLANs in VLANs
      type = big_endian(frame, size + 2, 2);
    }
    return type == ETHERTYPE_IP || type == ETHERTYPE_IPV6 ? std::optional(size) : std::nullopt;
  };
  switch (link) {
    case LinkType::ethernet:
      return with_tags(14, 12);
    case LinkType::linux_cooked:
      return with_tags(16, 14);
    case LinkType::linux_cooked_2:
      return with_tags(20, 0);
    case LinkType::bsd_loopback:
      return 4;
    default:
      return 0;
  }
}

/// A capture of what a card segments itself has 0 for the length.
std::optional<IpPacket> with_payload(IpPacket packet, Octets ip, std::size_t header, std::size_t total) {
  total = total == 0 ? ip.size() : total;
  if (total < header || ip.size() < header) {
    return std::nullopt;
  }
  packet.size = total - header;
  packet.payload = stretch(ip, header, packet.size);
  return packet;
}

std::optional<IpPacket> read_ipv4(Octets ip) {
  const std::size_t header = std::size_t{big_endian(ip, 0, 1) & 0xfU} * 4;
  if (header < 20) {
    return std::nullopt;
  }
  return with_payload({.source = mapped(stretch(ip, 12, 4)),
                       .destination = mapped(stretch(ip, 16, 4)),
                       .protocol = big_endian(ip, 9, 1),
                       .id = big_endian(ip, 4, 2),
                       .offset = std::size_t{big_endian(ip, 6, 2) & 0x1fffU} * 8,
                       .more_follow = (big_endian(ip, 6, 2) & 0x2000U) != 0},
                      ip, header, big_endian(ip, 2, 2));
}

std::optional<IpPacket> read_ipv6(Octets ip) {
  constexpr std::size_t fixed = 40;
  IpPacket packet{mapped(stretch(ip, 8, 16)), mapped(stretch(ip, 24, 16)), big_endian(ip, 6, 1)};
  for (std::size_t header = fixed; header < ip.size();) {
    const Octets extension = stretch(ip, header);
    if (packet.protocol == IPPROTO_FRAGMENT) {
      packet.offset = big_endian(extension, 2, 2) & 0xfff8U;
      packet.more_follow = (big_endian(extension, 2, 2) & 1U) != 0;
      packet.id = big_endian(extension, 4, 4);
      header += 8;
    } else if (packet.protocol == IPPROTO_HOPOPTS || packet.protocol == IPPROTO_ROUTING ||
               packet.protocol == IPPROTO_DSTOPTS) {
      header += 8 * (std::size_t{big_endian(extension, 1, 1)} + 1);
    } else {
      const std::size_t length = big_endian(ip, 4, 2);
      return with_payload(packet, ip, header, length == 0 ? 0 : fixed + length);
    }
    packet.protocol = big_endian(extension, 0, 1);
  }
  return std::nullopt;
}

}  // namespace

bool is_multicast(const IpAddress& address) {
  return is_ipv4(address) ? address[12] >> 4U == 0xe : address[0] == 0xff;
}

std::string address_text(const IpAddress& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return is_ipv4(address) ? inet_ntop(AF_INET, &address[12], text.data(), text.size())
                          : inet_ntop(AF_INET6, address.data(), text.data(), text.size());
}

std::string with_port(const std::string& address, unsigned port) {
  return (address.find(':') == std::string::npos ? address : "[" + address + "]") + ":" +
         std::to_string(port);
}

std::optional<IpPacket> read_ip_packet(LinkType link, Octets frame) {
  const std::optional<std::size_t> header = link_header_size(link, frame);
  if (!header) {
    return std::nullopt;
  }
  const Octets ip = stretch(frame, *header);
  const std::uint32_t version = big_endian(ip, 0, 1) >> 4U;
  std::optional<IpPacket> packet = version == 4 ? read_ipv4(ip) : version == 6 ? read_ipv6(ip) : std::nullopt;
  if (packet) {
    packet->link_header = stretch(frame, 0, *header);
  }
  return packet;
}

UdpDatagram read_udp(Octets bytes) {
  const std::size_t size = std::max<std::size_t>(big_endian(bytes, 4, 2), udp_header_size) - udp_header_size;
  return {port_at(bytes, 0), port_at(bytes, 2), size, stretch(bytes, udp_header_size, size)};
}

std::optional<HostPacket> read_host_packet(Octets frame) {
  const std::optional<IpPacket> ip = read_ip_packet(LinkType::linux_cooked, frame);
  if (!ip || (ip->protocol != IPPROTO_UDP && (ip->protocol != IPPROTO_TCP || ip->is_fragment()))) {
    return std::nullopt;
  }
  HostPacket packet{
      .sent_here = big_endian(frame, 0, 2) == PACKET_OUTGOING || big_endian(frame, 2, 2) == ARPHRD_LOOPBACK,
      .source = {ip->source},
      .destination = {ip->destination},
      .fragment_id = ip->is_fragment() ? std::optional(ip->id) : std::nullopt};
  if (ip->offset > 0) {
    packet.kind = HostPacket::Kind::later_fragment;
    packet.number = static_cast<std::uint32_t>(ip->offset);
    packet.payload = ip->payload;
    return packet;
  }
  packet.source.port = port_at(ip->payload, 0);
  packet.destination.port = port_at(ip->payload, 2);
  if (ip->protocol == IPPROTO_UDP) {
    packet.payload = read_udp(ip->payload).payload;
    return packet;
  }
  constexpr std::uint32_t syn = 0x02;
  constexpr std::uint32_t ack = 0x10;
  const bool opens = (big_endian(ip->payload, 13, 1) & (syn | ack)) == syn;
  packet.kind = opens ? HostPacket::Kind::syn : HostPacket::Kind::segment;
  packet.number = big_endian(ip->payload, 4, 4);
  return packet;
}

bool ConnectionFilter::keeps(const HostPacket& packet, const std::function<bool()>& wanted) {
  if (packet.kind != HostPacket::Kind::syn && packet.kind != HostPacket::Kind::segment) {
    return wanted();
  }
  const std::pair<HostPacket::End, HostPacket::End> ends = std::minmax(packet.source, packet.destination);
  const auto known = first_numbers_.find(ends);
  if (packet.kind == HostPacket::Kind::segment) {
    return known != first_numbers_.end();
  }
  if ((known != first_numbers_.end() && known->second == packet.number) || wanted()) {
    first_numbers_[ends] = packet.number;
    return true;
  }
  first_numbers_.erase(ends);
  return false;
}

}  // namespace discobench

#include "common/packet.hpp"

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

struct IpPayload {
  std::uint32_t protocol = 0;
  Octets bytes;
};

IpPayload read_ipv4(Octets ip, HostPacket& packet) {
  std::ranges::copy(stretch(ip, 12, 4), packet.source.address.begin());
  std::ranges::copy(stretch(ip, 16, 4), packet.destination.address.begin());
  if (const std::uint32_t place = big_endian(ip, 6, 2); (place & 0x3fffU) != 0) {
    packet.fragment_id = big_endian(ip, 4, 2);
    packet.number = place & 0x1fffU;
  }
  const std::size_t length = big_endian(ip, 2, 2);  // 0 in a segment that the device is to split
  const std::size_t header = std::size_t{4} * (big_endian(ip, 0, 1) & 0xfU);
  return {big_endian(ip, 9, 1), stretch(length == 0 ? ip : stretch(ip, 0, length), header)};
}

IpPayload read_ipv6(Octets ip, HostPacket& packet) {
  std::ranges::copy(stretch(ip, 8, 16), packet.source.address.begin());
  std::ranges::copy(stretch(ip, 24, 16), packet.destination.address.begin());
  const Octets rest = stretch(ip, 40, big_endian(ip, 4, 2));
  if (big_endian(ip, 6, 1) != IPPROTO_FRAGMENT) {
    return {big_endian(ip, 6, 1), rest};
  }
  packet.fragment_id = big_endian(rest, 4, 4);
  packet.number = big_endian(rest, 2, 2) >> 3U;
  return {big_endian(rest, 0, 1), stretch(rest, 8)};
}

}  // namespace

std::optional<HostPacket> read_host_packet(Octets frame) {
  HostPacket packet;
  packet.sent_here = big_endian(frame, 0, 2) == PACKET_OUTGOING || big_endian(frame, 2, 2) == ARPHRD_LOOPBACK;
  const std::size_t type_at = big_endian(frame, 14, 2) == ETHERTYPE_VLAN ? 18 : 14;
  const std::uint32_t type = big_endian(frame, type_at, 2);
  const Octets ip = stretch(frame, type_at + 2);
  const auto [protocol, bytes] = type == ETHERTYPE_IP     ? read_ipv4(ip, packet)
                                 : type == ETHERTYPE_IPV6 ? read_ipv6(ip, packet)
                                                          : IpPayload();
  if (protocol == IPPROTO_UDP && packet.number != 0) {
    packet.kind = HostPacket::Kind::later_fragment;
    packet.payload = bytes;
    return packet;
  }
  packet.source.port = static_cast<std::uint16_t>(big_endian(bytes, 0, 2));
  packet.destination.port = static_cast<std::uint16_t>(big_endian(bytes, 2, 2));
  if (protocol == IPPROTO_UDP) {
    packet.payload = stretch(bytes, 8);
    return packet;
  }
  if (protocol != IPPROTO_TCP || packet.fragment_id) {
    return std::nullopt;
  }
  constexpr std::uint32_t syn = 0x02;
  constexpr std::uint32_t ack = 0x10;
  const bool opens = (big_endian(bytes, 13, 1) & (syn | ack)) == syn;
  packet.kind = opens ? HostPacket::Kind::syn : HostPacket::Kind::segment;
  packet.number = big_endian(bytes, 4, 4);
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

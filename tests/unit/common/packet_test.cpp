#include "common/packet.hpp"

#include "tests/unit/expect.hpp"
#include "tests/unit/rtps_messages.hpp"

namespace discobench::by_hand {
namespace {

Octets udp_of_three_bytes() {
  return {0x1c, 0xf2, 0x1c, 0xe8, 0, 11, 0, 0, 1, 2, 3};
}

/// From 192.0.2.1 to 239.255.0.1. `place` has the flags and the offset of a fragment.
Octets in_ipv4(std::uint8_t protocol, const Octets& payload, const Octets& place = {0, 0}) {
  return joined({{0x45, 0, 0, static_cast<std::uint8_t>(20 + payload.size()), 0, 9},
                 place,
                 {64, protocol, 0, 0, 192, 0, 2, 1, 239, 255, 0, 1},
                 payload});
}

Octets sent_from_host(const Octets& ip) {
  return joined({{0, 4, 0, 1}, Octets(10), {8, 0}, ip});
}

TEST(Packets, ADatagramReadsTheSameBehindEachLinkHeaderAndBeforePadding) {
  for (const auto& [link, header] : std::vector<std::pair<LinkType, Octets>>{
           {LinkType::none, {}},
           {LinkType::bsd_loopback, {2, 0, 0, 0}},
           {LinkType::ethernet, joined({Octets(12), {0x88, 0xa8, 0, 1, 0x81, 0, 0, 2, 8, 0}})},
           {LinkType::linux_cooked, sent_from_host({})},
           {LinkType::linux_cooked_2, joined({{8, 0}, Octets(18)})}}) {
    const Octets frame = joined({header, in_ipv4(17, udp_of_three_bytes()), Octets(6)});
    const IpPacket packet = read_ip_packet(link, frame).value();
    EXPECT_EQ(address_text(packet.source), "192.0.2.1");
    EXPECT_TRUE(is_multicast(packet.destination));
    const UdpDatagram udp = read_udp(packet.payload);
    EXPECT_EQ(udp.destination_port, 7400);
    EXPECT_EQ(Octets(udp.payload.begin(), udp.payload.end()), Octets({1, 2, 3}));
    for (std::size_t size = 0; size < header.size() + 20; ++size) {
      EXPECT_FALSE(read_ip_packet(link, std::span(frame).first(size))) << size;
    }
  }
}

TEST(Packets, AFragmentOfIpv6IsFoundBehindOtherExtensions) {
  const Octets frame = joined({{0x60, 0, 0, 0, 0, 19, 0, 1},
                               Octets(32),
                               {44, 0},
                               Octets(6),
                               {17, 0, 0, 0x11, 0, 0, 0, 5},
                               {1, 2, 3}});
  const IpPacket packet = read_ip_packet(LinkType::none, frame).value();
  EXPECT_EQ(std::tuple(packet.protocol, packet.id, packet.offset, packet.more_follow, packet.size),
            std::tuple(17U, 5U, 16U, true, 3U));
}

TEST(Packets, AHostsPacketsAreToldApart) {
  const auto kind_of = [](const Octets& ip) { return read_host_packet(sent_from_host(ip)).value().kind; };
  const auto tcp = [](std::uint8_t flags) { return joined({Octets(13), {flags}, Octets(6)}); };
  EXPECT_EQ(kind_of(in_ipv4(17, udp_of_three_bytes(), {0x20, 0})), HostPacket::Kind::datagram);
  EXPECT_EQ(kind_of(in_ipv4(17, {1, 2, 3}, {0, 2})), HostPacket::Kind::later_fragment);
  EXPECT_EQ(kind_of(in_ipv4(6, tcp(0x02))), HostPacket::Kind::syn);
  EXPECT_EQ(kind_of(in_ipv4(6, tcp(0x12))), HostPacket::Kind::segment);
  EXPECT_FALSE(read_host_packet(sent_from_host(in_ipv4(1, Octets(8)))));
}

}  // namespace
}  // namespace discobench::by_hand

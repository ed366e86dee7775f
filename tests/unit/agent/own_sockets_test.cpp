#include "agent/host/own_sockets.hpp"

#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

class OwnSocketsTest : public testing::Test {
 protected:
  using enum HostPacket::Kind;

  void log(const SocketRecord& record) {
    write_all(sockets.log_fd(), {reinterpret_cast<const char*>(&record), sizeof record}, "the log");
  }

  /// Between port 7001 here and port 7002 of another host.
  static HostPacket packet(HostPacket::Kind kind, bool sent_here, std::uint32_t number = 0) {
    const HostPacket::End here{{192, 0, 2, 1}, 7001};
    const HostPacket::End there{{192, 0, 2, 2}, 7002};
    return {kind, sent_here, sent_here ? here : there, sent_here ? there : here, std::nullopt, number};
  }

  OwnSockets sockets;
};

TEST_F(OwnSocketsTest, ARecordServesOneConnectionAndNotThoseAroundItOnTheSamePorts) {
  log({5'000'000, 7001, 7002, SocketRecord::Kind::connection});
  EXPECT_FALSE(sockets.keeps(packet(syn, true, 1), 4'000'000));
  EXPECT_FALSE(sockets.keeps(packet(segment, false), 4'100'000));
  EXPECT_TRUE(sockets.keeps(packet(syn, true, 2), 6'000'000));
  EXPECT_TRUE(sockets.keeps(packet(syn, true, 2), 7'000'000));  // Its repeat
  EXPECT_TRUE(sockets.keeps(packet(segment, false), 8'000'000));
  EXPECT_FALSE(sockets.keeps(packet(syn, true, 3), 9'000'000));
  EXPECT_FALSE(sockets.keeps(packet(segment, true), 9'100'000));
}

TEST_F(OwnSocketsTest, OnASharedPortTheContentDecidesAndFragmentsFollowTheFirst) {
  const std::array<std::uint8_t, 2> own{1, 2};
  const std::array<std::uint8_t, 2> other{1, 3};
  log({payload_digest(own), 7001, 7002, SocketRecord::Kind::datagram});
  HostPacket first = packet(datagram, true);
  HostPacket later = packet(later_fragment, true, 185);
  first.fragment_id = later.fragment_id = 9;
  for (const auto* payload : {&own, &other, &own}) {
    first.payload = *payload;
    EXPECT_EQ(sockets.keeps(first, 0), payload == &own);
    EXPECT_EQ(sockets.keeps(later, 0), payload == &own);
  }
}

}  // namespace
}  // namespace discobench

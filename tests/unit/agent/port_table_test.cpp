#include "agent/host/port_table.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include "common/file.hpp"
#include "proto/network.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(PortTable, KnowsWhichProcessHoldsEachPort) {
  std::vector<Descriptor> sockets;
  std::vector<std::uint32_t> bound;
  for (const int type : {SOCK_DGRAM, SOCK_STREAM}) {
    const int fd = sockets.emplace_back(socket(AF_INET, type, 0)).get();
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    ASSERT_EQ(bind(fd, reinterpret_cast<sockaddr*>(&address), size), 0);
    listen(fd, 1);
    getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size);
    bound.push_back(port_key(type == SOCK_DGRAM ? IPPROTO_UDP : IPPROTO_TCP, ntohs(address.sin_port)));
  }
  const PortTable table;
  EXPECT_THAT(table.ports_of(getpid()), testing::IsSupersetOf(bound));
  EXPECT_THAT(table.ports_of(getppid()), testing::Not(testing::Contains(bound.front())));
}

}  // namespace
}  // namespace discobench

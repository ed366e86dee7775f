// The rules that the local lab gives its hosts' firewalls.
#include "proto/network.hpp"
#include "manager/lab/network/loss_rules.hpp"
#include "manager/lab/network/tcp_timers.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

TEST(LossRules, DropTheShareInAPatternThatFollowsFromTheSeedAndTheHost) {
  for (const double share : {1e-6, 0.00123, 0.05, 0.75, 1.0}) {
    const LossPattern pattern = draw_losses(share, 7, 0);
    EXPECT_NEAR(static_cast<double>(pattern.dropped.size()) / pattern.cycle, share, share / 100);
    EXPECT_LT(*pattern.dropped.rbegin(), pattern.cycle);
  }
  const auto dropped = [](std::uint64_t seed, std::uint32_t host) {
    return draw_losses(0.05, seed, host).dropped;
  };
  EXPECT_EQ(dropped(7, 0), dropped(7, 0));
  EXPECT_NE(dropped(7, 0), dropped(7, 1));
  EXPECT_NE(dropped(7, 0), dropped(7 + (1ULL << 32U), 0));
}

TEST(LossRules, NameTheFewerOfTheDroppedAndTheKept) {
  EXPECT_THAT(loss_rules({4, {2}}), HasSubstr("numgen inc mod 4 { 2 } goto lose"));
  EXPECT_THAT(loss_rules({4, {0, 1, 3}}), HasSubstr("numgen inc mod 4 != { 2 } goto lose"));
  EXPECT_THAT(loss_rules({2, {0, 1}}), testing::Not(HasSubstr("numgen")));
}

TEST(LossRules, CountsAreByPortAndSendersAreTheOtherHosts) {
  v1::NetworkReport::Host counts;
  read_losses(R"({"nftables": [{"metainfo": {}}, {"set": {"name": "empty"}},
      {"set": {"elem": [{"elem": {"val": {"concat": [17, 7410]}, "counter": {"packets": 30}}}]}},
      {"set": {"elem": ["127.0.0.1", "198.18.0.1", "198.18.0.2"]}}, {"set": {"elem": ["2001:2::12"]}}]})",
              0, 12, counts);
  EXPECT_EQ(counts.lost_by_port().at(port_key(IPPROTO_UDP, 7410)), 30U);
  EXPECT_THAT(counts.lost_from(), ElementsAre(1, 11));
}

TEST(TcpTimers, AHandshakeIsRepeatedWhenTheKernelWouldOnTheSlowedClock) {
  const auto early_ms = [](const std::string& rules) {
    std::vector<int> all;
    for (std::size_t at = 0; (at = rules.find("set early", at + 1)) != std::string::npos;) {
      all.push_back(std::stoi(rules.substr(rules.find("timeout ", at) + 8)));
    }
    return all;
  };
  // After 1, 2, 3, 4, 5, 7 and 11 s, or on an older kernel after 1, 3 and 7 s.
  EXPECT_THAT(early_ms(handshake_rules(10, 4)), ElementsAre(9500, 19500, 29500, 39500, 49500, 69500, 109500));
  EXPECT_THAT(early_ms(handshake_rules(10, std::nullopt)), ElementsAre(7071, 21213, 49497));
}

}  // namespace
}  // namespace discobench

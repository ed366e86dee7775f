#include "tap/app/domain_guard.hpp"

#include "tests/unit/expect.hpp"
#include "tests/unit/rtps_messages.hpp"

namespace discobench::by_hand {
namespace {

/// The run's domain is 2, whose ports are 7900 to 8149. The app is participant 1.
class DomainGuardTest : public testing::Test {
 protected:
  static Octets announcement(std::uint8_t who, std::optional<std::uint32_t> domain, std::uint32_t port) {
    const Octets locator = joined({word(1), word(port), Octets(12), {192, 0, 2, who}});
    return from(who, sample(participants, 1,
                            parameters({parameter(0x50, joined({prefix(who), entity(0x1c1)})),
                                        domain ? parameter(0x0f, word(*domain)) : Octets(),
                                        parameter(0x32, locator)})));
  }

  app::DomainGuard guard{2};
  Octets own = announcement(1, 2, 40000);
};

TEST_F(DomainGuardTest, AnAnnouncementGoesOnlyToTheDomainsPortsAndThoseOfItsMembers) {
  guard.received(announcement(2, 2, 50002));
  guard.received(announcement(3, 0, 50003));
  guard.received(announcement(4, std::nullopt, 7410));
  for (const std::uint32_t port : {7900, 8149, 50002}) {
    EXPECT_TRUE(guard.sending(own, port).passes) << port;
  }
  for (const std::uint32_t port : {7899, 8150, 50003, 7410, 11811}) {
    const app::DomainGuard::Ruling ruling = guard.sending(own, port);
    EXPECT_FALSE(ruling.passes);
    EXPECT_THAT(ruling.trespass, HasSubstr("port " + std::to_string(port) + ", outside the run's domain 2"));
  }
}

TEST_F(DomainGuardTest, TheDomainThatItJoinedIsNamedWhetherOrNotItSaysSo) {
  EXPECT_THAT(guard.sending(announcement(1, 0, 40000), 50003).trespass, HasSubstr("joins domain 0 and"));
  EXPECT_THAT(guard.sending(announcement(1, std::nullopt, 7660), 7650).trespass,
              HasSubstr("joins domain 1 and"));
}

TEST_F(DomainGuardTest, OtherMessagesGoToAnyPortOnlyFromTheParticipantThatHasAnnouncedItself) {
  EXPECT_FALSE(guard.sending(from(1, heartbeat(publications, 1)), 7000).passes);
  guard.sending(own, 7900);
  EXPECT_TRUE(guard.sending(from(1, heartbeat(publications, 1)), 7000).passes);
  EXPECT_FALSE(guard.sending(from(5, heartbeat(publications, 1)), 7000).passes);
}

}  // namespace
}  // namespace discobench::by_hand

#include "tap/wire_tracker.hpp"

#include "tests/unit/expect.hpp"
#include "tests/unit/rtps_messages.hpp"

namespace discobench::by_hand {
namespace {

constexpr std::int64_t ms = 1'000'000;

/// It is participant 1, with a writer. Participant 2 has a reader, and a lease of 10 s.
class WireTrackerTest : public testing::Test {
 protected:
  WireTrackerTest() {
    send(1, hello(1, 10));
    receive(10, hello(2, 10));
    send(11, sample(publications, 1, endpoint(1, 1, "t")));
    receive(20, sample(subscriptions, 1, endpoint(2, 1, "t")));
  }

  void send(std::int64_t at_ms, const Octets& submessages) {
    tracker.sending(from(1, submessages), at_ms * ms);
  }
  void receive(std::int64_t at_ms, const Octets& submessages) {
    tracker.received(from(2, submessages), at_ms * ms);
  }
  void acknowledge_both(std::int64_t at_ms) {
    send(at_ms, acknack(2, subscriptions, 2));
    receive(at_ms, acknack(1, publications, 2));
  }
  std::uint64_t complete_ms(std::int64_t at_ms) {
    tracker.look(at_ms * ms);
    return counters->complete_ns / ms;
  }

  std::unique_ptr<Counters> counters = std::make_unique<Counters>();
  Meter meter{{counters.get()}};
  WireTracker tracker{{.peers = 1, .quiet_ns = 1000 * ms}, meter};
};

TEST_F(WireTrackerTest, IsCompleteAtTheLastNewsOnceBothSidesHaveAcknowledgedAndAllIsQuiet) {
  send(30, acknack(2, subscriptions, 2));
  EXPECT_EQ(complete_ms(2000), 0);
  EXPECT_EQ(counters->announcements_unacknowledged, 1);
  receive(2001, acknack(1, publications, 2));
  receive(2002, sample(subscriptions, 1, endpoint(2, 1, "t")));  // A repeat is no news
  EXPECT_EQ(complete_ms(2003), 20);
  EXPECT_EQ(counters->matches, 1);
}

TEST_F(WireTrackerTest, LaterNewsTakesACompletionBack) {
  acknowledge_both(30);
  EXPECT_EQ(complete_ms(1019), 0);
  EXPECT_EQ(complete_ms(1020), 20);
  receive(1500, heartbeat(subscriptions, 2));
  EXPECT_EQ(complete_ms(3000), 0);
  receive(3100, sample(subscriptions, 2, endpoint(2, 2, "other")));
  send(3200, acknack(2, subscriptions, 3));
  EXPECT_EQ(complete_ms(4100), 3100);
  EXPECT_EQ(counters->matches, 1);
}

TEST_F(WireTrackerTest, WhatTheLibraryAsksForAgainCountsWhenItComesAgain) {
  send(100, acknack(2, subscriptions, 1, true));
  receive(200, sample(subscriptions, 1, endpoint(2, 1, "t")));
  acknowledge_both(300);
  EXPECT_EQ(complete_ms(2000), 200);
  EXPECT_EQ(counters->matches, 1);
}

TEST_F(WireTrackerTest, APeerIsDroppedWhenItsLeaseEndsHoweverLateTheLook) {
  acknowledge_both(30);
  tracker.aim({.number = 2, .awaits_departing = true, .gone = {name(2)}, .departing = {name(2)}});
  tracker.look(10'000 * ms);
  EXPECT_EQ(counters->goal_reached, 0);
  EXPECT_EQ(counters->matches_stale, 1);
  tracker.look(15'000 * ms);
  EXPECT_EQ(counters->goal_reached, 2);
  EXPECT_EQ(counters->dropped_ns, 10'030 * ms);
  EXPECT_EQ(counters->matches + counters->matches_stale + counters->matches_lost_otherwise, 0);
  EXPECT_EQ(counters->matches_lost, 1);
}

TEST_F(WireTrackerTest, ALaterGoalIsNotChargedWithALeaseThatRunsOut) {
  tracker.aim({.number = 2, .gone = {name(2)}, .departing = {name(2)}});
  EXPECT_EQ(counters->matches_stale_earlier, 0);
  tracker.aim({.number = 3});
  EXPECT_EQ(counters->matches_stale_earlier, 1);
  tracker.look(15'000 * ms);
  EXPECT_EQ(counters->matches_stale_earlier, 0);
  EXPECT_EQ(std::pair(counters->matches_lost.load(), counters->matches_lost_earlier.load()),
            std::pair(1UL, 1UL));
}

TEST_F(WireTrackerTest, ARosPeersGraphIsAwaitedAndAFurtherNodeIsNews) {
  const auto graph = [](std::size_t number, std::size_t nodes) {
    return sample(2U << 8U, number, joined({{0, 1, 0, 0}, prefix(2), entity(0x1c1), word(nodes)}));
  };
  receive(25, sample(publications, 1, endpoint(2, 2, "ros_discovery_info")));
  acknowledge_both(30);
  send(30, acknack(2, publications, 2));
  receive(40, heartbeat(2U << 8U, 1));
  EXPECT_EQ(complete_ms(2000), 0);
  receive(2100, graph(1, 2));
  receive(2200, graph(2, 2));
  EXPECT_EQ(complete_ms(4000), 2100);
  EXPECT_EQ(counters->matched_ns, 25 * ms);
}

TEST_F(WireTrackerTest, AGraphThatPassedBeforeItsWriterWasKnownCountsOnceTheLibraryAcknowledgesIt) {
  receive(25, sample(publications, 1, endpoint(2, 2, "ros_discovery_info")));
  acknowledge_both(30);
  send(30, acknack(2, publications, 2));
  receive(40, heartbeat(2U << 8U, 3));
  send(41, acknack(2, 2U << 8U, 3, true));
  EXPECT_EQ(complete_ms(2000), 0);
  send(2100, acknack(2, 2U << 8U, 4));
  EXPECT_EQ(complete_ms(2101), 25);
}

TEST_F(WireTrackerTest, ItAwaitsAllThatTheAgentKnowsToBeAlive) {
  acknowledge_both(30);
  counters->peers_due = 2;
  EXPECT_EQ(complete_ms(2000), 0);
  tracker.received(from(3, hello(3, 10)), 2100 * ms);
  tracker.received(from(3, acknack(1, publications, 2)), 2200 * ms);
  EXPECT_EQ(complete_ms(4000), 2100);
}

TEST(WireTrackerOfAClient, CountsWhatItsServerRelaysAndNeedNotAcknowledgeWhatIsVoid) {
  const auto counters = std::make_unique<Counters>();
  Meter meter{{counters.get()}};
  WireTracker tracker{{.quiet_ns = 1000 * ms, .served = true}, meter};
  tracker.sending(from(1, joined({hello(1, 10), sample(publications, 1, endpoint(1, 1, "t"))})), ms);
  tracker.received(from(9, joined({hello(9, 10), hello(2, 10), acknack(1, publications, 2)})), 10 * ms);
  tracker.received(
      from(9, joined({sample(subscriptions, 1, endpoint(2, 1, "t")), heartbeat(subscriptions, 3)})), 20 * ms);
  tracker.sending(from(1, acknack(9, subscriptions, 2, true)), 30 * ms);
  tracker.look(2000 * ms);
  EXPECT_EQ(counters->complete_ns, 0);
  const Octets gap =
      part(0x08, 0, {entity(0), entity(subscriptions), word(0), word(2), word(0), word(4), word(0)});
  tracker.received(from(9, joined({part(0x0e, 0, {prefix(1)}), gap})), 2100 * ms);
  tracker.look(2200 * ms);
  EXPECT_EQ(counters->complete_ns, 20 * ms);
  EXPECT_EQ(counters->matches, 1);
}

TEST(WireTrackerOfAClient, ThatIsNewReachesNoGoalBeforeItHasAServer) {
  const auto counters = std::make_unique<Counters>();
  Meter meter{{counters.get()}};
  WireTracker tracker{{.quiet_ns = 1000 * ms, .served = true}, meter};
  tracker.aim({.number = 2});
  tracker.look(5000 * ms);
  EXPECT_EQ(counters->goal_reached, 0);
}

TEST_F(WireTrackerTest, AGoodbyeIsFinal) {
  tracker.aim({.number = 2, .departing = {name(2)}});
  receive(500, goodbye());
  receive(600, hello(2, 10));
  EXPECT_EQ(counters->dropped_ns, 500 * ms);
  EXPECT_EQ(counters->peers_found, 0);
}

TEST_F(WireTrackerTest, AfterALapseItRecoversWhenTheEndpointsHaveComeAgain) {
  acknowledge_both(30);
  tracker.aim({.number = 2, .peers = 1, .heard_since_ns = 12'000 * ms, .departing = {name(2)}});
  receive(13'000, hello(2, 10));
  send(13'001, acknack(2, subscriptions, 1));
  tracker.look(15'000 * ms);
  EXPECT_EQ(counters->goal_reached, 0);
  receive(15'100, sample(subscriptions, 1, endpoint(2, 1, "t")));
  acknowledge_both(15'200);
  tracker.look(17'000 * ms);
  EXPECT_EQ(counters->goal_reached, 2);
  EXPECT_EQ(counters->rematched_ns, 15'100 * ms);
  EXPECT_EQ(counters->matches, 1);
}

TEST_F(WireTrackerTest, ASecondParticipantIsAnObstacle) {
  EXPECT_EQ(tracker.obstacle(), nullptr);
  tracker.sending(from(3, hello(3, 10)), 30 * ms);
  EXPECT_THAT(tracker.obstacle(), testing::HasSubstr("more than one participant"));
}

}  // namespace
}  // namespace discobench::by_hand

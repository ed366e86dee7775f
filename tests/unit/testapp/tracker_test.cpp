#include "testapp/core/tracker.hpp"

#include "tap/clock/slowdown.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

std::int64_t fake_now_ns = 1;

class TrackerTest : public testing::Test {
 protected:
  /// With one endpoint, and two peers.
  Tracker tracker(std::uint32_t matches, bool secure) {
    v1::Participant participant;
    participant.set_peers_expected(2);
    participant.add_endpoints()->set_matches_expected(matches);
    return {participant, secure, *counters, meter};
  }

  std::unique_ptr<Counters> counters = std::make_unique<Counters>();
  Meter meter{{counters.get()}};
};

TEST_F(TrackerTest, ASecureParticipantIsCompleteOnceItIsMatchedAndAuthenticated) {
  Tracker secure = tracker(1, true);
  fake_now_ns = 10;
  secure.matched(0, {1, 1});
  secure.peer_authenticated();
  EXPECT_EQ(counters->complete_ns, 0);
  fake_now_ns = 20;
  counters->traffic.bytes_received = 700;
  secure.peer_authenticated();
  fake_now_ns = 30;
  counters->traffic.bytes_received = 900;
  secure.peer_authenticated();
  EXPECT_EQ(counters->complete_ns, 20);
  EXPECT_EQ(counters->at_complete.bytes_received, 700);
}

TEST_F(TrackerTest, ARosProcessIsCompleteOnceItsGraphHasEveryNodeToo) {
  const auto process =
      from_text<v1::Participant>("endpoints { matches_expected: 1 } nodes {} nodes_expected: 3");
  Tracker ros(process, false, *counters, meter);
  ros.nodes_listed(1, 1);
  fake_now_ns = 10;
  ros.matched(0, {1, 1});
  EXPECT_EQ(counters->matched_ns, 0);  // It is still making its endpoints
  fake_now_ns = 20;
  ros.built();
  ros.nodes_listed(2, 1);
  ros.nodes_listed(2, 1);
  EXPECT_EQ(counters->complete_ns, 0);
  fake_now_ns = 30;
  ros.nodes_listed(2, 2);
  EXPECT_EQ(counters->matched_ns, 20);
  EXPECT_EQ(counters->complete_ns, 30);

  ros.aim(from_text<v1::Goal>("number: 1 gone: 2 nodes: 3"));
  ros.nodes_listed(2, 2);
  EXPECT_EQ(counters->goal_reached, 0);
  ros.nodes_listed(3, 2);  // Its successor
  EXPECT_EQ(counters->goal_reached, 1);
}

TEST_F(TrackerTest, ALateCallbackBringsNoLostMatchBack) {
  Tracker plain = tracker(2, false);
  plain.matched(0, {0, 1});  // The loss overtakes the match
  plain.matched(0, {1, 1});
  EXPECT_EQ(counters->matches, 0);
  EXPECT_EQ(counters->matches_lost, 1);
  plain.matched(0, {2, 3});
  plain.matched(0, {1, 2});
  EXPECT_EQ(counters->matches, 2);
  EXPECT_NE(counters->complete_ns, 0);
}

TEST_F(TrackerTest, ADeadPeersStaleMatchIsNotItsSuccessors) {
  Tracker plain = tracker(1, false);
  plain.name_peers_by(0, [](std::uint64_t handle) { return 100 + handle; });
  plain.matched(0, {1, 1, +1, 7});
  v1::Goal goal;
  goal.set_number(1);
  goal.add_gone(107);
  plain.aim(goal);
  EXPECT_EQ(counters->goal_reached, 0);
  fake_now_ns = 50;
  plain.matched(0, {2, 2, +1, 8});
  EXPECT_EQ(std::pair(counters->goal_reached.load(), counters->rematched_ns.load()), std::pair(1UL, 50UL));
  plain.matched(0, {1, 2, -1, 7});
  EXPECT_THAT(plain.matches().peers(), ElementsAre(108));
}

v1::Goal later_goal(std::uint64_t departing) {
  v1::Goal goal;
  goal.set_number(2);
  goal.add_departing(departing);
  return goal;
}

TEST_F(TrackerTest, ALaterGoalIsLostWithAMatchAndTimedAtItsReturn) {
  Tracker plain = tracker(2, false);
  plain.matched(0, {1, 1, +1, 7});
  plain.matched(0, {2, 2, +1, 8});
  plain.aim(later_goal(7));
  EXPECT_EQ(std::pair(counters->goal_reached.load(), counters->departing_left.load()), std::pair(2UL, 1UL));
  fake_now_ns = 100;
  plain.matched(0, {1, 2, -1, 7});
  EXPECT_EQ(counters->goal_reached, 0);
  fake_now_ns = 150;
  plain.matched(0, {2, 3, +1, 7});
  EXPECT_EQ(std::pair(counters->dropped_ns.load(), counters->rematched_ns.load()), std::pair(100UL, 150UL));
  EXPECT_EQ(counters->departing_left + counters->matches_lost_otherwise, 0);
  plain.matched(0, {1, 3, -1, 8});
  EXPECT_EQ(counters->matches_lost_otherwise, 1);
  plain.matched(0, {0, 3, -1, 9});
  EXPECT_EQ(counters->matches_unidentified, 1);
}

TEST_F(TrackerTest, AGoalIsNotChargedWithThePeersThatWentBeforeIt) {
  const auto own = [&] {
    return std::pair(counters->matches_lost - counters->matches_lost_earlier,
                     counters->matches_stale - counters->matches_stale_earlier);
  };
  const auto crash_of = [](std::uint64_t peer) {
    v1::Goal goal = later_goal(peer);
    goal.add_gone(peer);
    return goal;
  };
  Tracker plain = tracker(3, false);
  for (const std::uint32_t peer : {1, 2, 3}) {
    plain.matched(0, {peer, peer, +1, peer});
  }
  plain.aim(crash_of(1));
  EXPECT_EQ(own(), std::pair(0UL, 1UL));
  plain.aim(crash_of(2));
  EXPECT_EQ(own(), std::pair(0UL, 1UL));
  plain.matched(0, {2, 3, -1, 1});
  EXPECT_EQ(own(), std::pair(0UL, 1UL));
  plain.matched(0, {1, 3, -1, 2});
  EXPECT_EQ(own(), std::pair(1UL, 0UL));
  plain.aim(later_goal(3));
  plain.matched(0, {2, 4, +1, 1});  // A server tells of one that is gone
  EXPECT_EQ(own(), std::pair(0UL, 0UL));
  EXPECT_EQ(counters->matches_lost, 2);
}

TEST_F(TrackerTest, ANewcomerIsNotCompletedByAPeerThatIsGone) {
  Tracker newcomer = tracker(1, false);
  v1::Goal goal = later_goal(7);
  goal.add_gone(7);
  newcomer.aim(goal);
  newcomer.matched(0, {1, 1, +1, 7});
  EXPECT_EQ(counters->complete_ns + counters->goal_reached, 0);
  fake_now_ns = 70;
  newcomer.matched(0, {2, 2, +1, 8});
  EXPECT_EQ(std::pair(counters->complete_ns.load(), counters->matches_stale.load()), std::pair(70UL, 1UL));
}

TEST_F(TrackerTest, AServerIsNoticedAsAPeer) {
  Tracker client = tracker(0, false);
  client.peer_found(5);
  client.peer_found(6);
  v1::Goal goal = later_goal(5);
  goal.set_departing_peers(true);
  goal.set_awaits_departing(true);
  client.aim(goal);
  client.peer_lost(6);
  EXPECT_EQ(counters->goal_reached, 0);
  fake_now_ns = 80;
  client.peer_lost(5);
  EXPECT_EQ(std::pair(counters->goal_reached.load(), counters->dropped_ns.load()), std::pair(2UL, 80UL));
}

TEST_F(TrackerTest, AGoalThatComesLateIsTimedAtTheMatchThatReachedIt) {
  Tracker plain = tracker(1, false);
  plain.matched(0, {1, 1});
  fake_now_ns = 60;
  plain.matched(0, {2, 2});
  fake_now_ns = 90;
  v1::Goal goal;
  goal.set_number(1);
  (*goal.mutable_matches())[0] = 2;
  plain.aim(goal);
  EXPECT_EQ(counters->rematched_ns, 60);
}

}  // namespace

// In place of the test application's, which comes with the calls that it takes over from the C library.
std::int64_t run_now_ns() {
  return fake_now_ns;
}

}  // namespace discobench

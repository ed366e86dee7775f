#include "monitor/captures/findings/limits.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/rtps_frames.hpp"

namespace discobench::by_hand {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Problems : public testing::Test {
 protected:
  /// Each has one endpoint, of which the other knows.
  void meet(std::size_t lease_s) {
    for (const std::uint8_t who : Octets{1, 2}) {
      send(capture, 0, who, hello(who, lease_s));
    }
    for (const std::uint8_t who : Octets{1, 2}) {
      const std::uint8_t other = 3 - who;
      send(capture, 0.1, who,
           to(other, joined({sample(publications, 1, endpoint(who, 1, "t")), heartbeat(publications, 1)})),
           other);
      send(capture, 0.1, other, acknack(who, publications, 2), who);
    }
  }

  void keep_announcing(int from_s, int until_s, std::size_t lease_s, const Octets& all = {1, 2}) {
    for (int at_s = from_s; at_s <= until_s; ++at_s) {
      for (const std::uint8_t who : all) {
        send(capture, at_s, who, hello(who, lease_s));
      }
    }
  }

  /// Within half a second.
  void announce(double at_s, std::size_t fresh, std::size_t repeats) {
    for (std::size_t count = 0; count < fresh + repeats; ++count) {
      const auto number = static_cast<std::uint32_t>(count < fresh ? count + 2 : 1);
      send(capture, at_s + (static_cast<double>(count) / 1e4), 1,
           to(2, sample(publications, number, endpoint(1, number, "t"))), 2);
    }
  }

  /// Each as "kind:cause".
  std::vector<std::string> found() {
    capture.finish();
    const captures::Analysis analysis(capture);
    problems = captures::problems_in(analysis);
    checks = captures::checks_of(analysis, problems);
    std::vector<std::string> names;
    for (const captures::Problem& problem : problems) {
      names.push_back(captures::name_of(problem.kind) + (":" + problem.cause));
    }
    return names;
  }

  [[nodiscard]] std::string outcome(captures::ProblemKind kind) const {
    return captures::Check::names.at(
        static_cast<std::size_t>(checks.at(static_cast<std::size_t>(kind)).outcome));
  }

  captures::Capture capture;
  std::vector<captures::Problem> problems;
  std::vector<captures::Check> checks;
};

TEST_F(Problems, AShortCaptureClearsNoLease) {
  meet(20);
  keep_announcing(1, 3, 20);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(outcome(captures::ProblemKind::expired_lease), "not-shown");
  EXPECT_EQ(outcome(captures::ProblemKind::incompatible_qos), "clear");
}

TEST_F(Problems, ALongOneDoes) {
  meet(20);
  keep_announcing(1, 21, 20);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(outcome(captures::ProblemKind::expired_lease), "clear");
  EXPECT_EQ(outcome(captures::ProblemKind::silent), "clear");
}

TEST_F(Problems, NewcomersAtTheVeryEndAreNotCleared) {
  capture.hosts().claim(rtps::address_of(Octets{192, 0, 2, 1}));
  keep_announcing(0, 0, 20);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(outcome(captures::ProblemKind::unanswered), "not-shown");
}

TEST_F(Problems, ACrashIsSilenceUntilItsLeaseRunsOut) {
  meet(20);
  keep_announcing(1, 10, 20);
  keep_announcing(11, 29, 20, {1});
  EXPECT_THAT(found(), ElementsAre("silent:not-noticed"));
  keep_announcing(30, 31, 20, {1});
  EXPECT_THAT(found(), ElementsAre("expired-lease:crash"));
  EXPECT_EQ(problems[0].at_ns, 10 * captures::second_ns);
}

TEST_F(Problems, WhatWasMulticastJustBeforeANewcomerFirstSentHasReachedIt) {
  send(capture, 0, 1, hello(1, 20));
  send(capture, 0.001, 1, sample(publications, 1, endpoint(1, 1, "t")));
  send(capture, 0.002, 2, hello(2, 20));
  send(capture, 0.003, 2, acknack(1, publications, 2), 1);
  capture.finish();
  EXPECT_EQ(captures::Analysis(capture).standings.at(1).shown, captures::Shown::complete);
}

TEST_F(Problems, AGoodbyeIsNone) {
  meet(2);
  send(capture, 1, 2, goodbye());
  keep_announcing(1, 10, 2, {1});
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_STREQ(capture.events.all.back().name(), "goodbye");
}

TEST_F(Problems, ALeaseThatRanOutOnOneSideShowsWhenAllIsAskedForAnew) {
  meet(3);
  keep_announcing(1, 6, 3);
  send(capture, 6.1, 2, acknack(1, publications, 1, true), 1);
  EXPECT_THAT(found(), ElementsAre("expired-lease:"));
  EXPECT_THAT(problems[0].text, HasSubstr("at 192.0.2.1 was dropped and found again"));
}

TEST_F(Problems, FewRepeatsAreNoStorm) {
  meet(100);
  announce(10, 0, 499);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Problems, NorAreManyThatAreASmallShare) {
  meet(100);
  announce(10, 2500, 600);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Problems, AStormHasItsTimeItsSendersAndItsTopics) {
  meet(100);
  announce(10, 2000, 500);
  keep_announcing(15, 15, 100);
  EXPECT_THAT(found(), ElementsAre("storm:repeats"));
  EXPECT_NEAR(captures::to_seconds(problems[0].at_ns), 10.2, 0.01);
  EXPECT_NEAR(captures::to_seconds(problems[0].until_ns), 10.3, 0.01);
  EXPECT_THAT(problems[0].text, HasSubstr("at 192.0.2.1 (500). Their topics were 't' (500)"));
}

TEST_F(Problems, AStormAfterALapseIsTheLeases) {
  meet(5);
  keep_announcing(1, 9, 5, {1});
  keep_announcing(10, 10, 5);
  announce(10, 0, 600);
  EXPECT_THAT(found(), ElementsAre("expired-lease:", "storm:lease"));
}

TEST_F(Problems, AStormAfterANewcomerIsTheJoiners) {
  meet(5);
  keep_announcing(1, 9, 5);
  send(capture, 9.5, 3, hello(3, 5));
  announce(10, 0, 600);
  EXPECT_THAT(found(), ElementsAre("storm:joiner"));
  EXPECT_THAT(problems[0].text, HasSubstr("a joiner, 030303030303030303030303 at 192.0.2.3"));
}

TEST(Classes, ConnextsBatchesAndSessionsAreUserData) {
  for (const std::uint8_t id : Octets{0x14, 0x18}) {
    const Octets batch = part(id, 0, {word(0), entity(0), entity(0x80000002), Octets(88)});
    EXPECT_EQ(rtps::classify(from(1, batch))[static_cast<std::size_t>(TrafficClass::user)], batch.size());
  }
}

}  // namespace
}  // namespace discobench::by_hand

#include "manager/verdict/verdict.hpp"

#include "tests/unit/manager/recording.hpp"

namespace discobench {
namespace {

using testing::Not;

TEST(Verdict, AnUndisturbedRunIsCompleteWithoutAWarning) {
  for (const char* name : {"server", "secure-joiner"}) {
    const v1::Run run = Recording(name).run();
    EXPECT_EQ(run.status(), v1::STATUS_COMPLETE) << run.reason();
    EXPECT_THAT(run.warnings(), IsEmpty());
    EXPECT_EQ(run.participants_complete(), 4U);
  }
}

TEST(Verdict, AMatchedParticipantThatHasNotAuthenticatedTheJoinerHasNoFigures) {
  Recording recording("secure-joiner");
  recording.participant(1).set_peers_authenticated(3);
  const Verdict verdict = recording.verdict();
  EXPECT_EQ(verdict.run.status(), v1::STATUS_INCOMPLETE);
  EXPECT_THAT(verdict.run.reason(), HasSubstr("1 had not authenticated all peers"));
  EXPECT_EQ(verdict.run.diagnosis().phase(), "authentication");
  EXPECT_FALSE(verdict.participants[1].has_discovery_time_s() || verdict.participants[1].has_bytes_sent());
}

TEST(Verdict, ARunThatPassedADeadlineIsNotCompleteThoughEverybodyIs) {
  Recording recording("secure-joiner");
  recording.seen().set_timed_out(true);
  EXPECT_EQ(recording.run().status(), v1::STATUS_INCOMPLETE);
  EXPECT_FALSE(recording.run().metrics().contains("discovery_time_s"));
}

TEST(Verdict, MatchesMustHoldToTheEnd) {
  Recording recording("server");
  recording.participant(0).set_matches(1);
  recording.participant(0).set_matches_lost(1);
  const v1::Run run = recording.run();
  EXPECT_EQ(run.status(), v1::STATUS_INCOMPLETE);
  EXPECT_EQ(run.diagnosis().cause(), "matches-lost");
  EXPECT_EQ(run.matches_lost(), 1U);
}

TEST(Verdict, AFreezeMakesItInvalidButAHiccupOfAnAgentDoesNot) {
  Recording recording("server");
  v1::Freeze& freeze = *recording.report(1).add_freezes();
  freeze.set_seconds(0.1);
  EXPECT_EQ(recording.run().status(), v1::STATUS_COMPLETE);
  freeze.set_seconds(3);
  EXPECT_THAT(recording.run().reason(), HasSubstr("host2 was frozen for about 3"));
  freeze.set_index(4);
  EXPECT_THAT(recording.run().reason(), HasSubstr("the discovery server on host3 was frozen"));
  EXPECT_EQ(recording.run().status(), v1::STATUS_INVALID);
}

TEST(Verdict, TellsSaturationFromOtherProgramsAndFromAQuota) {
  Recording recording("server");
  recording.set_load(2, 2);
  EXPECT_THAT(recording.run().warnings(), ElementsAre(HasSubstr("was saturated")));
  recording.set_load(2, 0.5);
  EXPECT_THAT(recording.run().warnings(), ElementsAre(HasSubstr("other programs took 75%")));
  recording.set_load(0.5, 0.5, 1.5);
  EXPECT_THAT(recording.run().warnings(), ElementsAre(HasSubstr("a CPU quota throttled")));
}

TEST(Verdict, OneHostsHighReadingDoesNotSaturateItsMachine) {
  Recording recording("server");
  recording.set_load(1.5, 1.5);
  recording.report(0).mutable_loads(0)->set_busy_s(4);
  EXPECT_FALSE(recording.run().saturated());
}

TEST(Verdict, DropsAreCountedAndOnlyManyAreACause) {
  Recording recording("server");
  recording.stall().set_drops(12, 11988);
  EXPECT_THAT(recording.run().warnings(), Contains(HasSubstr("dropped 12 datagrams (0.1%)")));
  EXPECT_EQ(recording.run().diagnosis().cause(), "unknown");
  EXPECT_THAT(recording.run().diagnosis().evidence(), HasSubstr("dropped 12 datagrams"));
  recording.set_drops(6000, 6000);
  EXPECT_EQ(recording.run().diagnosis().cause(), "buffer-overflow");
}

TEST(Diagnosis, ReadsThePlanAndTheQosBeforeDropsAndLoad) {
  for (const auto& [name, cause, evidence] :
       std::vector<std::array<const char*, 3>>{{"peer-range", "peer-range", "maxInitialPeersRange"},
                                               {"port-ceiling", "port-ceiling", "MaxAutoParticipantIndex"},
                                               {"no-hops", "qos-limit", "TTL"},
                                               {"small-messages", "qos-limit", "maxMessageSize"},
                                               {"total-loss", "loss", "`loss` dropped"}}) {
    Recording recording(name);
    recording.set_drops(500, 500);
    recording.set_load(2, 2);
    const v1::Diagnosis diagnosis = recording.run().diagnosis();
    EXPECT_EQ(diagnosis.cause(), cause) << name;
    EXPECT_THAT(diagnosis.evidence(), HasSubstr(evidence));
  }
}

TEST(Diagnosis, SilenceThatNoSettingExplainsIsTheNetworks) {
  Recording recording("no-hops");
  recording.record.mutable_point()->clear_obstacles();
  EXPECT_EQ(recording.run().diagnosis().cause(), "multicast-blocked");
}

TEST(Diagnosis, SilenceIsNotTheNetworksWhileStarvedHostsAreCatchingUp) {
  Recording recording("no-hops");
  recording.record.mutable_point()->clear_obstacles();
  recording.set_load(2, 2);
  EXPECT_EQ(recording.run().diagnosis().cause(), "multicast-blocked");
  recording.report(0).mutable_pace()->set_peers(3);
  EXPECT_EQ(recording.run().diagnosis().cause(), "saturated-cpu");
  recording.set_load(0.2, 0.2, 1.8);
  EXPECT_EQ(recording.run().diagnosis().cause(), "cpu-quota");
  recording.set_load(0.2, 0.2);
  EXPECT_EQ(recording.run().diagnosis().cause(), "multicast-blocked");
}

TEST(Diagnosis, ABusyServerComesBeforeItsDropsAndADeadOneIsNamed) {
  Recording recording("server");
  recording.stall().set_drops(500, 500);
  recording.participant(4).set_cpu_s_total(8);
  EXPECT_EQ(recording.run().diagnosis().cause(), "server-load");
  v1::Crash& crash = *recording.seen().add_crashes();
  crash.set_index(4);
  crash.set_exit("was killed");
  EXPECT_EQ(recording.run().diagnosis().evidence(), "the discovery server on host3 was killed");
}

TEST(Diagnosis, ARunThatWasStillProgressingDidNotStall) {
  const v1::Run run = Recording("slowed").run();
  EXPECT_EQ(run.diagnosis().cause(), "still-progressing");
  EXPECT_TRUE(run.diagnosis().progressing());
  EXPECT_THAT(run.reason(), AllOf(HasSubstr("375 ms of emulated time"), HasSubstr("peers found a second")));
  EXPECT_THAT(Recording("server").stall().run().reason(), Not(HasSubstr("progressing")));
}

}  // namespace
}  // namespace discobench

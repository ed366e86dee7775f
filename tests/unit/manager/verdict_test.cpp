#include "manager/verdict/verdict.hpp"

#include <csignal>

#include "common/program/process.hpp"
#include "tests/unit/manager/recording.hpp"

namespace discobench {
namespace {

using testing::Not;

TEST(Verdict, AnUndisturbedRunIsCompleteWithoutAWarning) {
  for (const char* name : {"server", "secure-joiner"}) {
    const v1::Run run = Recording(name).run();
    EXPECT_EQ(run.status(), v1::STATUS_COMPLETE) << run.reason();
    EXPECT_THAT(texts_of(warnings_of(run)), IsEmpty());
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
  EXPECT_THAT(texts_of(warnings_of(recording.run())), ElementsAre(HasSubstr("was saturated")));
  recording.set_load(2, 0.5);
  EXPECT_THAT(texts_of(warnings_of(recording.run())), ElementsAre(HasSubstr("other programs took 75%")));
  recording.set_load(0.5, 0.5, 1.5);
  EXPECT_THAT(texts_of(warnings_of(recording.run())), ElementsAre(HasSubstr("a CPU quota throttled")));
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
  EXPECT_THAT(texts_of(warnings_of(recording.run())), Contains(HasSubstr("dropped 12 datagrams (0.1%)")));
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
  recording.gain();
  EXPECT_EQ(recording.run().diagnosis().cause(), "server-load");
  v1::Crash& crash = *recording.seen().add_crashes();
  crash.set_index(4);
  crash.set_exit("was killed");
  EXPECT_EQ(recording.run().diagnosis().evidence(), "the discovery server on host3 was killed");
}

void add_hazard(Recording& recording, const std::string& log) {
  v1::Resolution::Hazard& hazard = *recording.record.mutable_point()->add_hazards();
  hazard.set_log(log);
  hazard.set_evidence("it has a race");
  hazard.set_remedy("try again");
}

TEST(Diagnosis, OnlyASilentFaultIsPutDownToASilentHazard) {
  struct Case {
    const char* logged_by_hazard;
    int signal;
    const char* log;
    bool is_race;
  };
  for (const Case& one :
       {Case{"", SIGABRT, "", true}, Case{"", SIGSEGV, "", true}, Case{"", SIGKILL, "", false},
        Case{"", SIGABRT, "out of memory", false}, Case{"is stuck", SIGABRT, "", false}}) {
    Recording recording("server");
    add_hazard(recording.stall(), one.logged_by_hazard);
    v1::Crash& crash = *recording.seen().add_crashes();
    crash.set_exit(describe_exit(one.signal));
    crash.set_last_log(one.log);
    EXPECT_THAT(recording.run().diagnosis().remedy(),
                HasSubstr(one.is_race ? "try again, since it has a race" : "its last lines"));
  }
}

TEST(Diagnosis, AHazardThatLosesEndpointsIsSuspectedOnlyWhereAllHaveMet) {
  Recording recording("server");
  add_hazard(recording.stall(), "");
  EXPECT_THAT(recording.run().diagnosis().remedy(), HasSubstr("none is known"));
  recording.record.mutable_point()->mutable_hazards(0)->set_loses_endpoints(true);
  EXPECT_EQ(recording.run().diagnosis().cause(), "unknown");
  EXPECT_EQ(recording.run().diagnosis().remedy(), "try again, since it has a race");
  recording.participant(0).set_peers_found(0);
  EXPECT_THAT(recording.run().diagnosis().remedy(), testing::Not(HasSubstr("race")));
}

TEST(Diagnosis, AHazardThatWasLoggedIsWarnedOfAndExplainsAStall) {
  Recording recording("server");
  add_hazard(recording, "");
  add_hazard(recording, "is stuck");
  const auto warnings = [&] { return texts_of(warnings_of(recording.run())); };
  const std::string finding = "it has a race, by the log of 2 participants";
  v1::LogGroup& group = *recording.report(1).add_log_groups();
  group.set_participants(2);
  group.set_text("error: link # is slow");
  EXPECT_THAT(warnings(), testing::Not(testing::Contains(HasSubstr("race"))));
  group.set_text("error: link # is stuck");
  EXPECT_EQ(recording.run().status(), v1::STATUS_COMPLETE);
  EXPECT_THAT(warnings(), testing::Contains(finding + ": try again"));
  const v1::Diagnosis diagnosis = recording.stall().run().diagnosis();
  EXPECT_EQ(diagnosis.cause(), "known-limit");
  EXPECT_EQ(diagnosis.evidence(), finding);
  EXPECT_EQ(diagnosis.remedy(), "try again");
}

TEST(Diagnosis, ThoseThatEndedAfterTheirHostWasReadAreCountedEverywhere) {
  Recording recording("server");
  recording.stall().participant(0).set_exit("was killed");
  for (const std::uint32_t index : {0, 1, 2}) {
    v1::Crash& crash = *recording.seen().add_crashes();
    crash.set_index(index);
    crash.set_exit("was killed");
  }
  EXPECT_THAT(recording.run().reason(), HasSubstr("and 2 more ended"));
  EXPECT_THAT(recording.run().diagnosis().evidence(), HasSubstr("in all 3 participants"));
}

TEST(Diagnosis, LoadIsNeverTheCauseWhileNothingIsGained) {
  struct Load {
    const char* cause;
    double busy_cores, own_cores, throttled_s, server_cpu_s;
  };
  for (const Load& load : {Load{"other-load", 2, 0.2, 0, 0}, Load{"saturated-cpu", 2, 2, 0, 0},
                           Load{"cpu-quota", 0.2, 0.2, 1.8, 0}, Load{"server-load", 1, 1, 0, 8}}) {
    Recording recording("server");
    recording.stall().set_load(load.busy_cores, load.own_cores, load.throttled_s);
    recording.participant(4).set_cpu_s_total(load.server_cpu_s);
    EXPECT_EQ(recording.run().diagnosis().cause(), "unknown") << load.cause;
    EXPECT_THAT(recording.run().diagnosis().remedy(), HasSubstr("none is known"));
    recording.gain();
    EXPECT_EQ(recording.run().diagnosis().cause(), load.cause);
  }
}

TEST(Diagnosis, NamesTheLossThatWeighsMost) {
  Recording recording("total-loss");
  recording.settings().set_link_rate(50);
  recording.link(0).set_frames_sent(100'000);
  recording.link(0).set_multicast_lost(54);
  const auto evidence = [&](double loss, double multicast_loss, std::uint64_t kernel_drops) {
    recording.settings().set_loss(loss);
    recording.settings().set_multicast_loss(multicast_loss);
    recording.set_drops(kernel_drops, 100'000);
    return recording.run().diagnosis().evidence();
  };
  EXPECT_THAT(evidence(1, 5, 57'007), HasSubstr("the kernel dropped 57007 datagrams"));
  EXPECT_THAT(evidence(1, 5, 2'000), HasSubstr("`multicast_loss` dropped 54 frames"));
  EXPECT_THAT(evidence(1, 80, 57'007), HasSubstr("`multicast_loss` dropped 54 frames"));
  EXPECT_THAT(evidence(40, 5, 57'007), HasSubstr("`loss` dropped"));
}

TEST(Diagnosis, NoTimeoutIsAdvisedAgainstTotalLoss) {
  Recording recording("total-loss");
  EXPECT_EQ(recording.run().diagnosis().remedy(), "set `loss: 0%`");
  recording.settings().set_loss(20);
  EXPECT_EQ(recording.run().diagnosis().remedy(),
            "set `timeout: 60s` and `announcement_period: 0.5s`; or set `loss: 0%`");
}

TEST(Verdict, TotalsThatReachPastTheLastCompletionAreLeftOut) {
  Recording recording("server");
  EXPECT_TRUE(recording.run().metrics().contains("bytes_sent_total"));
  recording.report(1).set_totals_overrun_s(0.5);
  const v1::Run run = recording.run();
  for (const char* name : {"bytes_sent_total", "cpu_s_total", "server_bytes_sent", "system_bytes_sent"}) {
    EXPECT_FALSE(run.metrics().contains(name)) << name;
  }
  EXPECT_TRUE(run.metrics().contains("discovery_time_s") && run.metrics().contains("bytes_sent"));
  EXPECT_THAT(texts_of(warnings_of(run)), ElementsAre(HasSubstr("are left out")));
}

TEST(Verdict, AStepsFiguresAreLeftOutIfMatchesCannotBeToldApart) {
  Recording recording("server");
  v1::Step& step = *recording.settings().add_steps();
  step.set_action(v1::STEP_ACTION_WAIT);
  step.set_for_s(1);
  step.set_times(1);
  recording.seen().set_phases_begun(3);
  for (int host = 0; host < 3; ++host) {
    recording.report(host).add_changes()->set_phase(2);
  }
  EXPECT_TRUE(recording.run().steps(0).has_matches_lost());
  recording.report(0).mutable_changes(0)->set_matches_unidentified(1);
  const v1::Run run = recording.run();
  EXPECT_FALSE(run.steps(0).has_matches_lost() || run.steps(0).has_matches_stale());
  EXPECT_TRUE(run.steps(0).has_bytes_sent());
  EXPECT_THAT(texts_of(warnings_of(run)), ElementsAre(HasSubstr("are left out")));
}

TEST(Verdict, ARunOnAnotherBuildThanTheCampaignsIsInvalid) {
  Recording recording("server");
  v1::Library& described =
      *(*recording.record.mutable_hosts(0)->mutable_testapps())["fastdds"].mutable_library();
  described.set_vendor("Fast DDS");
  *recording.seen().mutable_hosts(0)->mutable_library() = described;
  EXPECT_EQ(recording.run().status(), v1::STATUS_COMPLETE);
  described.set_build_id("another");
  EXPECT_EQ(recording.run().status(), v1::STATUS_INVALID);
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

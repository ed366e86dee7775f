// Judges observations that real runs left under `--log-level trace`, as they are and with one thing changed.
#include "manager/verdict/verdict.hpp"

#include "common/file.hpp"
#include "common/schema/keys.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

using testing::Not;

struct Recording {
  explicit Recording(const std::string& name) {
    EXPECT_EQ(
        parse_json(read_if_present(DISCOBENCH_UNIT_TESTS "/manager/observations/" + name + ".json"), record),
        "");
  }

  v1::Observation& seen() { return *record.mutable_observation(); }
  v1::Report& report(int host) { return *seen().mutable_hosts(host)->mutable_report(); }
  v1::Settings& settings() { return *record.mutable_point()->mutable_settings(); }

  v1::ParticipantResult& participant(std::uint32_t index) {
    for (int host = 0;; ++host) {
      for (v1::ParticipantResult& one : *report(host).mutable_participants()) {
        if (one.index() == index) {
          return one;
        }
      }
    }
  }

  /// Each host reads the machine's two cores for two seconds.
  void set_load(double busy_cores, double own_cores, double throttled_s = 0) {
    for (int host = 0; host < 3; ++host) {
      v1::Load& load = *report(host).mutable_loads(0);
      load.set_span_s(2);
      load.set_busy_s(2 * busy_cores);
      load.set_own_s(2 * own_cores / 3);
      load.set_interrupts_s(0);
      load.set_throttled_s(throttled_s);
    }
  }

  void set_drops(std::uint64_t dropped, std::uint64_t received) {
    for (v1::Observation::Host& host : *seen().mutable_hosts()) {
      host.mutable_result()->set_udp_drops(std::exchange(dropped, 0));
      host.mutable_result()->set_udp_packets_received(std::exchange(received, 0));
    }
  }

  /// Turns a complete run into one in which participant 0 was stuck short of its matches.
  Recording& stall() {
    settings().set_timeout(10);
    seen().set_timed_out(true);
    participant(0).set_complete(false);
    participant(0).clear_discovery_time_s();
    participant(0).set_matches(0);
    for (int host = 0; host < 3; ++host) {
      report(host).clear_pace();
    }
    return *this;
  }

  [[nodiscard]] Verdict verdict() const {
    const std::vector<v1::Host> hosts(record.hosts().begin(), record.hosts().end());
    const Plan plan = make_plan(record.point().settings(), hosts, {0});
    return judge({}, {record.point(), hosts, plan, record.observation()});
  }
  [[nodiscard]] v1::Run run() const { return verdict().run; }

  v1::RecordedObservation record;
};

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

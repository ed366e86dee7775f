// The keys of a modelled lab, the model that follows from them, and the verdict on a run of it.
#include "manager/plan/model.hpp"

#include "manager/plan/network.hpp"
#include "monitor/results/series.hpp"
#include "tests/unit/manager/recording.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

v1::Settings modelled(const std::string& yaml) {
  return record_of(yaml, {"hosts=7"}).points(0).settings();
}

TEST(ModelKeys, RatesAreReadAsPeopleWriteThem) {
  for (const char* rate : {"50Mbit", "50 mbit/s", "50Mbps", "0.05Gbit", "50000kbit"}) {
    EXPECT_DOUBLE_EQ(modelled(std::string("participants: 2\nlink_rate: ") + rate).link_rate(), 50) << rate;
  }
}

TEST(ModelKeys, WhatMakesNoSenseIsRefusedAtItsKey) {
  for (const auto& one : std::vector<std::pair<std::string, std::string>>{
           {"link_rate: 50", "link_rate"},
           {"link_rate: 50MB", "link_rate"},
           {"link_rate: 50MBps", "link_rate"},
           {"link_rate: 0Mbit", "link_rate"},
           {"link_delay: 3", "write 3ms or 3s"},
           {"multicast_loss: 0.05", "write 5% or 0.05%"},
           {"core_speed: 50%", "0.5 for 50%"},
           {"cores: 2", "did you mean 'host_cores'"},
           {"link_delay: -1ms", "link_delay"},
           {"link_jitter: 2ms\nlink_delay: 1ms", "link_jitter: it is more than `link_delay`"},
           {"multicast_rate: 2Mbit\nlink_rate: 1Mbit", "multicast_rate: it is more than"},
           {"medium: shared", "medium: there is no rate to share"},
           {"host_cores: 0", "host_cores"},
           {"core_speed: 2", "core_speed: this applies only"},
           {"slowdown: auto", "slowdown: `auto` needs `host_cores`"},
           {"medium: shared\nwifi: n", "medium: with `wifi`"},
           {"link_rate: 27Mbit\nwifi: a", "nearest: 24Mbit and 36Mbit"},
           {"wifi: ax", "use one of: a, n, ac"},
           {"link_rate: unlimited\nwifi: a", "link_rate: with `wifi: a` this is the radio's own rate"},
           {"multicast_rate: 1Mbit\nwifi: ac",
            "multicast_rate: with `wifi: ac` this is the radio's basic rate"},
           {"access_point_queue: 500", "beside the `wifi`"}}) {
    EXPECT_THAT(refusal_of([&] { modelled("participants: 2\n" + one.first); }),
                AllOf(testing::StartsWith("c.yaml:2"), HasSubstr(one.second)));
  }
}

TEST(ModelKeys, TheClockFollowsFromTheKeys) {
  EXPECT_EQ(clock_of(modelled("participants: 2\nlink_delay: 1ms")), "real");
  EXPECT_EQ(clock_of(modelled("participants: 2\nlink_delay: 1ms\nslowdown: 2")), "slowed");
  EXPECT_EQ(clock_of(modelled("participants: 2\nhost_cores: 1\nslowdown: 1")), "modelled");
  EXPECT_EQ(own_timeout(modelled("participants: 2\ntimeout: 3s\nslowdown: 4")).seconds(), 0.75);
  EXPECT_EQ(own_timeout(modelled("participants: 2\ntimeout: 3s\nslowdown: 4\nhost_cores: 1")).seconds(), 3);
}

TEST(ModelKeys, ADefaultIsNoAxisBesideACaseWithoutAModel) {
  EXPECT_THAT(record_of("participants: 2\ncases: [{}, {link_rate: 1Mbit, medium: shared}]").axes(),
              ElementsAre("link_rate", "medium"));
}

TEST(ModelKeys, TheFactorSplitsASeriesOnlyWhereNothingElseDoes) {
  const auto series_in = [](const std::string& yaml) {
    const v1::Campaign campaign = record_of(yaml);
    return series_of(campaign).size();
  };
  const std::string cases = "cases: [{participants: 2, slowdown: 2}, {participants: 4, slowdown: 3}]\n";
  EXPECT_EQ(series_in(cases), 2U);
  EXPECT_EQ(series_in(cases + "host_cores: 1"), 1U);
  EXPECT_EQ(series_in("participants: [2, 4]\nhost_cores: 1\nslowdown: [2, 4]"), 2U);
  EXPECT_EQ(
      series_in(
          "cases: [{participants: 2}, {participants: 3, slowdown: 2}, {participants: 4, host_cores: 1}]"),
      3U);
}

TEST(Model, EachHostHasItsGroupsCoresAndAFactorOnlyCapsThePace) {
  const v1::Settings settings = modelled(
      "participants: 2\nhost_cores: 4\ncore_speed: 0.5\nslowdown: 10\nlink_rate: 50Mbit\n"
      "groups: {base: {participants: 1, hosts: 1, host_cores: 2}}");
  const v1::LabModel model = model_of(settings);
  EXPECT_EQ(model.hosts(0).ShortDebugString(), "cores: 4 core_speed: 0.5");
  EXPECT_EQ(model.hosts().rbegin()->ShortDebugString(), "cores: 2 core_speed: 0.5");
  EXPECT_EQ(model.least_slowdown(), 10);
  EXPECT_EQ(network_of(settings).links().bits_per_s(), 50e6);
}

TEST(Model, AStandardBringsItsRatesAndAGroupMayHaveACableOrAnotherAccessPoint) {
  const v1::Network network = network_of(
      modelled("participants: 2\nwifi: ac\ngroups:\n  base: {participants: 1, hosts: 1, link_rate: 1Gbit}\n"
               "  yard: {participants: 1, hosts: 1, wifi: a, access_point_queue: 500}"));
  EXPECT_DOUBLE_EQ(network.links().bits_per_s(), 433.3e6);
  EXPECT_EQ(network.links().multicast_bits_per_s(), 6e6);
  EXPECT_EQ(network.links().radio().access_point_queue(), 8192U);
  EXPECT_FALSE(network.own_links().at(network.hosts() - 2).has_radio());
  EXPECT_EQ(network.own_links().at(network.hosts() - 1).ShortDebugString(),
            "bits_per_s: 54000000 multicast_bits_per_s: 6000000 medium: 2 "
            "radio { standard: WIFI_A access_point_queue: 500 slowdown: 1 }");
}

TEST(Model, LinksFollowTheSlowedClock) {
  const v1::Network network =
      network_of(modelled("participants: 2\nslowdown: 10\nlink_rate: 50Mbit\nlink_delay: 3ms\nlink_jitter: "
                          "1ms\nmulticast_loss: 5%"));
  EXPECT_DOUBLE_EQ(network.links().bits_per_s(), 5e6);
  EXPECT_DOUBLE_EQ(network.links().multicast_bits_per_s(), 5e6);
  EXPECT_DOUBLE_EQ(network.links().delay_s(), 0.03);
  EXPECT_DOUBLE_EQ(network.links().jitter_s(), 0.01);
  EXPECT_DOUBLE_EQ(network.links().multicast_loss(), 0.05);
  EXPECT_FALSE(model_of(modelled("participants: 2\nslowdown: 10")).has_clock());
  EXPECT_FALSE(network_of(modelled("participants: 2\nhost_cores: 1")).has_links());
}

TEST(Model, TcpsTimersAreSlowedWhereItMustRepeatAndAsFarAsTheKernelAllows) {
  const auto over_tcp = [](const std::string& keys) {
    return modelled("participants: 2\ntransport: tcp\n" + keys);
  };
  const std::string cut = "\nscenarios: {s: [{outage: 1, for: 30s}]}";
  EXPECT_EQ(network_of(over_tcp("slowdown: 4")).tcp_slowdown(), 0);
  EXPECT_EQ(network_of(over_tcp("loss: 1%")).tcp_slowdown(), 0);
  EXPECT_EQ(network_of(over_tcp("slowdown: 4\nloss: 1%")).tcp_slowdown(), 4);
  EXPECT_EQ(network_of(over_tcp("slowdown: 4" + cut)).tcp_slowdown(), 4);
  EXPECT_EQ(network_of(over_tcp("host_cores: 1" + cut)).tcp_slowdown(), 4);
  EXPECT_EQ(network_of(over_tcp("host_cores: 1\nscenarios: {s: [{outage: 1, for: 50s}]}")).tcp_slowdown(), 2);
  EXPECT_FALSE(outlasts_tcp_timers(over_tcp("slowdown: 4" + cut)));
  EXPECT_TRUE(outlasts_tcp_timers(over_tcp("slowdown: 4.1" + cut)));
  EXPECT_FALSE(outlasts_tcp_timers(modelled("participants: 2\nslowdown: 100" + cut)));
  EXPECT_FALSE(outlasts_tcp_timers(over_tcp("slowdown: 61\nlink_rate: 1Mbit")));
  EXPECT_TRUE(outlasts_tcp_timers(over_tcp("slowdown: 61\nlink_rate: 1Mbit"), true));
}

/// A complete run on 3 hosts of one core, with 1 Mbit/s each, that lasted 2 s.
struct ModelledRecording : Recording {
  ModelledRecording() : Recording("server") {
    settings().set_host_cores(1);
    settings().set_core_speed(1);
    settings().set_slowdown(2);
    settings().set_link_rate(1);
    model().set_span_s(2);
    model().set_real_span_s(7);
    model().set_machine_speed(0.8);
    for (int host = 0; host < 3; ++host) {
      model().add_hosts();
      link(host).set_frames_sent(100);
    }
    network().set_span_s(2);
  }

  v1::ModelReport& model() { return *seen().mutable_model(); }
};

TEST(ModelVerdict, ARunHasThePaceAndTheSpeedThatItMet) {
  const v1::Run run = ModelledRecording().run();
  EXPECT_EQ(run.slowdown(), 3.5);
  EXPECT_EQ(run.metrics().at("machine_speed").max(), 0.8);
}

TEST(ModelVerdict, ARunIsInvalidIfTheLabMissedFrames) {
  ModelledRecording missing;
  missing.network().set_frames_missed(3);
  EXPECT_THAT(missing.run().reason(), HasSubstr("missed 3 frames"));
}

TEST(ModelVerdict, ARunThatOutwaitedTcpGivesNoFigures) {
  ModelledRecording recording;
  recording.settings().set_transport(v1::TRANSPORT_TCP);
  recording.network().mutable_hosts(1)->set_frames_dropped(7);
  EXPECT_EQ(recording.run().status(), v1::STATUS_COMPLETE);
  recording.settings().set_slowdown(61);
  EXPECT_EQ(recording.run().status(), v1::STATUS_SKIPPED);
  EXPECT_THAT(recording.run().metrics(), IsEmpty());
}

TEST(ModelVerdict, DroppedAndLateFramesAreWarnedOf) {
  ModelledRecording recording;
  recording.network().set_transit_s(0.1);
  recording.network().set_lateness_s(0.004);
  EXPECT_THAT(codes_cell(warnings_of(recording.run())),
              testing::Not(testing::AnyOf(HasSubstr("link-drops"), HasSubstr("late-links"))));
  recording.network().set_lateness_s(0.006);
  recording.network().mutable_hosts(1)->set_frames_dropped(7);
  EXPECT_THAT(texts_of(warnings_of(recording.run())),
              AllOf(Contains(HasSubstr("dropped 7 frames where 300 were sent, most at host2")),
                    Contains(HasSubstr("6.00 ms late"))));
}

TEST(ModelVerdict, HostsThatRanOutOfOneMachinesMemoryForUdpGiveNoFigures) {
  ModelledRecording recording;
  v1::HostResult& host = *recording.seen().mutable_hosts(0)->mutable_result();
  host.set_udp_packets_received(1'000'000);
  host.set_udp_memory_drops(9000);
  EXPECT_EQ(recording.run().status(), v1::STATUS_COMPLETE);
  host.set_udp_memory_drops(20'000);
  EXPECT_EQ(recording.run().status(), v1::STATUS_SKIPPED);
  EXPECT_THAT(recording.run().reason(), HasSubstr("net.ipv4.udp_mem"));
}

TEST(ModelVerdict, ACompleteRunNamesItsBottleneck) {
  ModelledRecording recording;
  recording.model().mutable_hosts(2)->set_cpu_s(1.4);
  recording.network().mutable_hosts(1)->set_link_busy_s(1.5);
  EXPECT_THAT(texts_of(warnings_of(recording.run())), testing::Not(Contains(HasSubstr("bottleneck"))));
  recording.network().mutable_hosts(1)->set_link_busy_s(1.7);
  EXPECT_THAT(texts_of(warnings_of(recording.run())), Contains(HasSubstr("a link was at least 80% busy")));
  recording.model().mutable_hosts(2)->set_cpu_s(1.8);
  EXPECT_THAT(texts_of(warnings_of(recording.run())), Contains(HasSubstr("cores were at least 80% busy")));
}

TEST(ModelVerdict, AStallNamesTheFullLinkOrTheBusyCores) {
  ModelledRecording recording;
  recording.stall().gain();
  recording.model().mutable_hosts(2)->set_cpu_s(1.8);
  EXPECT_THAT(recording.run().diagnosis().evidence(), HasSubstr("cores of host3 were 90% busy"));
  recording.network().mutable_hosts(1)->set_link_busy_s(1.9);
  EXPECT_EQ(recording.run().diagnosis().cause(), "saturated-link");
  EXPECT_THAT(recording.run().diagnosis().evidence(), HasSubstr("link of host2 was 95% busy"));
}

}  // namespace
}  // namespace discobench

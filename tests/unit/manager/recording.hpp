// An observation that a real run left under `--log-level trace`, to be judged as it is or with one thing
// changed.
#pragma once

#include "common/file.hpp"
#include "common/schema/keys.hpp"
#include "manager/verdict/verdict.hpp"
#include "monitor/results/warnings.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {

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

  /// Has a stalled run gain a match a second until its deadline.
  void gain() {
    report(0).mutable_pace()->set_span_s(1);
    report(0).mutable_pace()->set_matches(1);
  }

  v1::NetworkReport& network() {
    if (seen().network().empty()) {
      seen().add_network()->set_span_s(1);
      while (seen().network(0).hosts_size() < seen().hosts_size()) {
        seen().mutable_network(0)->add_hosts();
      }
    }
    return *seen().mutable_network(0);
  }
  v1::NetworkReport::Host& link(int host) { return *network().mutable_hosts(host); }

  [[nodiscard]] Verdict verdict() const {
    const std::vector<v1::Host> hosts(record.hosts().begin(), record.hosts().end());
    const Plan plan = make_plan(record.point().settings(), hosts, {0});
    return judge({}, {record.point(), hosts, plan, record.observation()});
  }
  [[nodiscard]] v1::Run run() const { return verdict().run; }

  v1::RecordedObservation record;
};

}  // namespace discobench

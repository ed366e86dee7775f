// From the participants' accounts to waits and to the rows of topics.
#include "common/buckets.hpp"
#include "manager/verdict/topics.hpp"
#include "manager/verdict/waits.hpp"
#include "tests/unit/manager/resolving.hpp"

namespace discobench {
namespace {

/// Robots of one participant, whose endpoint 0 writes to every robot's endpoint 1.
struct AccountedRun : Resolving {
  explicit AccountedRun(const std::string& keys) {
    write("robot.json", R"({"nodes": [{"node_name": "n",
        "publishers": [{"topic_name": "/t", "msg_type": "T", "freq_hz": 10, "msg_size": 100}],
        "subscribers": [{"topic_name": "/t", "msg_type": "T"}]}]})");
    campaign = resolve("topology: robot.json\nros_endpoints: false\n" + keys);
    plan = campaign.setup(1).plan(campaign.point(1).settings(), hosts);
    seen.set_phases_begun(static_cast<std::uint32_t>(plan.phases.size()));
    seen.set_drained(true);
    v1::Report& report = *seen.add_hosts()->mutable_report();
    for (std::uint32_t index = 0; index < plan.participants.size(); ++index) {
      v1::Report::WireNames& names = *report.add_wire_names();
      names.set_index(index);
      names.add_spoken(100 + index);
      names.mutable_account();
    }
  }

  void account(int index, const std::string& text) {
    *seen.mutable_hosts(0)->mutable_report()->mutable_wire_names(index)->mutable_account() =
        from_text<v1::Account>(text);
  }
  [[nodiscard]] Facts facts() const { return {campaign.point(1), hosts, plan, seen}; }

  ResolvedCampaign campaign;
  Plan plan;
  v1::Observation seen;
};

std::string in_phase(int phase, std::uint32_t sent, const std::string& receipts) {
  return fmt::format(
      "phases {{key: {} value {{data {{key: 0 value {{sent: {}}}}} data {{key: 1 value {{{}}}}}}}}}", phase,
      sent, receipts);
}

std::string receipt(int writer, int first, int last, int received) {
  return fmt::format(
      "receipts {{writer: {} first: {} last: {} received: {}}} latencies {{key: {} value: {}}}", writer,
      first, last, received, data_buckets.of(1'000'000 * (1ULL + writer)), received);
}

TEST(Topics, APairIsOwedAllSamplesButThoseBeforeItsFirstAndAfterItsReadersEnd) {
  AccountedRun run("robots: 2\nscenarios: {s: [{wait: 1s}, {crash: robot2}]}");
  // Robot 2 gave its account when it had written 8 in the wait, and robot 1 got a ninth.
  run.account(0, in_phase(0, 10, receipt(0, 2, 9, 8)) + in_phase(2, 10, receipt(1, 0, 8, 9)) +
                     in_phase(3, 5, receipt(0, 0, 4, 5)));
  run.account(1, in_phase(2, 8, receipt(0, 1, 6, 5) + receipt(1, 0, 7, 8)));
  const std::vector<v1::TopicResult> rows = topics_of(run.facts());
  ASSERT_THAT(rows, testing::SizeIs(3));
  const auto counts = [&](int step) {
    return std::tuple(rows[step].samples_sent(), rows[step].samples_received(), rows[step].samples_lost());
  };
  EXPECT_EQ(counts(0), std::tuple(10, 8, 0));
  // Robot 1 lost all 10 of its own, and robot 2 two of the first 7.
  EXPECT_EQ(counts(1), std::tuple(19, 22, 12));
  EXPECT_EQ(counts(2), std::tuple(5, 5, 0));
  EXPECT_EQ(rows[1].part(), "wait 1s");
  EXPECT_NEAR(rows[1].latency_p50_us(), 2000, 16);

  run.seen.set_drained(false);
  EXPECT_FALSE(topics_of(run.facts())[2].has_samples_lost());
  run.seen.mutable_hosts(0)->mutable_report()->mutable_wire_names(1)->clear_account();
  EXPECT_FALSE(topics_of(run.facts())[0].has_samples_sent());
}

TEST(Waits, APairIsChargedToItsLaterRobotAndTheSpanToNone) {
  AccountedRun run("robots: 3\npower_on: 20s");
  const auto met = [](int peer, double seconds) {
    return fmt::format("matched_ns {{key: {} value: {:.0f}}}", 100 + peer, 1e9 * seconds);
  };
  // Each counts from its own start. Robot 1 matches robot 2 only after robot 3 has come on.
  run.account(0, met(0, 0.5) + met(1, 22) + met(2, 21));
  run.account(1, met(0, 1) + met(1, 0.5) + met(2, 12));
  run.account(2, met(0, 3) + met(1, 1) + met(2, 0.5));
  Verdict verdict;
  for (const double seconds : {22, 12, 3}) {
    v1::ParticipantResult& result = verdict.participants.emplace_back();
    result.set_role(v1::ROLE_BOTH);
    result.set_discovery_time_s(seconds);
  }
  v1::SystemResult system;
  add_waits(run.facts(), verdict, system);
  std::vector<std::pair<double, double>> times;
  for (const v1::ParticipantResult& result : verdict.participants) {
    times.emplace_back(result.discovery_time_s(), result.robot_ready_time_s());
  }
  EXPECT_THAT(times, ElementsAre(std::pair(12, 0.5), std::pair(2, 12), std::pair(3, 3)));
  EXPECT_EQ(system.settling_time_s(), 3);
}

}  // namespace
}  // namespace discobench

#include "manager/run/driver.hpp"

#include <map>

#include "manager/plan/host_plans.hpp"
#include "manager/plan/plan.hpp"
#include "tests/unit/expect.hpp"
#include "tests/unit/records.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

/// Two agents that answer at once, on a clock that moves only while the driver waits. The second one's clock
/// is an hour ahead.
class FakeLab final : public Surroundings, RunNetwork {
 public:
  v1::Observation drive(const std::string& keys) {
    v1::Settings settings =
        record_of("participants: 2\nhosts: 2\ntimeout: 10s\n" + keys).points(0).settings();
    std::vector<v1::Host> hosts(2);
    for (v1::Host& host : hosts) {
      host.set_name(&host == hosts.data() ? "a" : "b");
      host.set_first_ephemeral_port(32768);
    }
    plan_ = make_plan(settings, hosts, {0});
    return discobench::drive(*this, plan_.phases, share_out(plan_, hosts, {}), hosts, 30s);
  }

  Clock::time_point now() override { return now_; }
  void enter(v1::Stage /*stage*/, Clock::time_point /*since*/) override {}
  void expect_by(Clock::time_point deadline) override { deadlines.push_back(deadline); }
  bool wants_longer_look(const v1::Observation& /*seen*/) override { return false; }

  RunNetwork& network() override { return *this; }
  void lay() override { network_calls.emplace_back("lay"); }
  void start_loss() override {
    if (refuses_loss) {
      throw LabFailure("no firewall");
    }
    network_calls.push_back("loss after " + std::to_string(begins[0].size()) + " phases");
  }
  void schedule(const google::protobuf::RepeatedPtrField<v1::Fault>& faults, Clock::time_point at) override {
    EXPECT_EQ(at, begins[0].back());
    network_calls.push_back(faults[0].ShortDebugString());
  }
  v1::NetworkReport read() override { return {}; }

  void send(std::size_t host, v1::Command command) override {
    const Clock::duration lead = host * 1h;
    const auto own = [&](std::int64_t ns) { return from_ns(ns) - lead; };
    v1::Event event;
    if (command.has_prepare()) {
      event.mutable_ready();
    } else if (command.has_read_clock()) {
      event.set_clock_ns(to_ns(now_ + lead));
    } else if (command.has_hold()) {
      event.mutable_report();
    } else if (command.has_stop()) {
      event.mutable_stopped();
    } else if (command.has_identify()) {
      event.mutable_names();
    } else if (command.has_end()) {
      ends[host].push_back(own(command.end().at_ns()));
    } else {
      const v1::Phase& phase = plan_.phases.at(command.begin().phase());
      const Clock::duration least(phase.least_ns() + command.begin().longer_ns());
      const Clock::time_point converged = begins[host].emplace_back(own(command.begin().at_ns())) +
                                          (phase.actions().empty() ? least : takes[host]);
      event.set_matched_ns(to_ns(converged + lead));
      post(converged + word_takes, host, event);
      event.mutable_settled();
      post(converged + word_takes, host, event);
      return;
    }
    // An agent answers in order, so what it has seen by now comes first.
    for (auto one = queue_.begin(); one != queue_.end() && command.has_read_clock();) {
      const bool seen = one->first > now_ && one->first <= now_ + word_takes && one->second.host == host;
      if (seen) {
        post(now_, host, one->second.event);
      }
      one = seen ? queue_.erase(one) : std::next(one);
    }
    post(now_, host, event);
  }

  std::deque<Arrival> receive(Clock::time_point deadline) override {
    now_ = std::max(now_, queue_.empty() ? deadline : std::min(deadline, queue_.begin()->first));
    if (now_ >= suspended_at) {
      now_ += 5min;
      suspended_at = Clock::time_point::max();
    }
    std::deque<Arrival> arrivals{{0, now_, {}}};
    if (now_ < second_falls_silent) {
      arrivals.push_back({1, now_, {}});
    }
    for (; !queue_.empty() && queue_.begin()->first <= now_; queue_.erase(queue_.begin())) {
      arrivals.push_back(queue_.begin()->second);
    }
    return arrivals;
  }

  void post(Clock::time_point at, std::size_t host, const v1::Event& event) {
    queue_.insert({at, {host, at, event}});
  }

  static constexpr Clock::time_point zero{100s};
  std::array<Clock::duration, 2> takes{1s, 2s};
  Clock::duration word_takes = 0s;
  Clock::time_point suspended_at = Clock::time_point::max();
  Clock::time_point second_falls_silent = Clock::time_point::max();
  // On the driver's clock.
  std::array<std::vector<Clock::time_point>, 2> begins;
  std::array<std::vector<Clock::time_point>, 2> ends;
  std::vector<std::string> network_calls;
  bool refuses_loss = false;
  std::vector<Clock::time_point> deadlines;

 private:
  Plan plan_;
  Clock::time_point now_ = zero;
  std::multimap<Clock::time_point, Arrival> queue_;
};

TEST(Driver, BeginsAndEndsEachPhaseAtOneInstantWhateverTheHostsClocksSay) {
  FakeLab lab;
  const v1::Observation seen = lab.drive("idle: 7s\nlate_joiners: 1");
  EXPECT_EQ(seen.phases_begun(), 4U);
  EXPECT_FALSE(seen.timed_out() || seen.has_lab_fault());
  EXPECT_EQ(seen.hosts(1).result().clock_offset_s(), 3600);
  EXPECT_EQ(lab.begins[0], lab.begins[1]);
  EXPECT_EQ(lab.ends[0], lab.ends[1]);
  const std::vector<Clock::time_point>& begun = lab.begins[0];
  // The pause is longer by as long as discovery took.
  EXPECT_THAT(lab.ends[0], ElementsAre(begun[0] + 2s, begun[1] + 1500ms + 2s, begun[2] + 7s, begun[3] + 2s));
}

TEST(Driver, ChangesTheNetworkAsThePhasesSay) {
  FakeLab lab;
  const v1::Observation seen = lab.drive("loss: 1%\nscenarios: {s: [{outage: b, for: 3s}]}");
  EXPECT_THAT(lab.network_calls, ElementsAre("lay", "loss after 0 phases",
                                             "kind: STEP_ACTION_OUTAGE hosts: 1 for_ns: 3000000000"));
  EXPECT_EQ(seen.network_size(), 3);
}

TEST(Driver, ANetworkThatCannotBeHadIsAFaultOfTheLab) {
  FakeLab lab;
  lab.refuses_loss = true;
  const v1::Observation seen = lab.drive("loss: 1%");
  EXPECT_EQ(std::pair(seen.lab_fault().cause(), seen.phases_begun()),
            std::pair(std::string("no firewall"), 0U));
}

TEST(Driver, ATimeoutCountsFromTheLastStartAndEndsTheRun) {
  for (const auto& [takes, timed_out] : {std::pair{12900ms, false}, {13100ms, true}}) {
    FakeLab lab;
    lab.takes[1] = takes;
    const v1::Observation seen = lab.drive("stagger: 3s\nidle: 1s");
    EXPECT_EQ(seen.timed_out(), timed_out);
    EXPECT_EQ(seen.phases_begun(), timed_out ? 1U : 3U);
    EXPECT_TRUE(seen.hosts(0).has_report());
  }
}

TEST(Driver, TellsTheDeadlineOfEachWait) {
  FakeLab lab;
  lab.drive("stagger: 3s\nlate_joiners: 1");
  EXPECT_THAT(lab.deadlines, ElementsAre(lab.begins[0].at(0) + 13s, lab.begins[0].at(2) + 10s));
}

TEST(Driver, WordThatComesAfterTheDeadlineCountsByItsInstant) {
  FakeLab lab;
  lab.takes[1] = 9990ms;
  lab.word_takes = 200ms;
  EXPECT_EQ(lab.drive("idle: 1s").phases_begun(), 3U);
}

TEST(Driver, ASuspendedManagerBlamesNoHostAndSkipsNoPhase) {
  FakeLab lab;
  lab.suspended_at = FakeLab::zero + 500ms;
  const v1::Observation seen = lab.drive("late_joiners: 1");
  EXPECT_FALSE(seen.timed_out() || seen.has_lab_fault());
  EXPECT_EQ(seen.phases_begun(), 3U);
}

TEST(Driver, NamesAHostThatFallsSilent) {
  FakeLab lab;
  lab.second_falls_silent = FakeLab::zero + 20s;
  const v1::Observation seen = lab.drive("idle: 1h");
  EXPECT_EQ(seen.lab_fault().host(), "b");
  EXPECT_NEAR(Seconds(lab.now() - FakeLab::zero).count(), 50, 0.5);
}

TEST(Driver, ACrashCutsAPhaseShortAndIsNoTimeout) {
  FakeLab lab;
  v1::Event crash;
  crash.mutable_crash();
  lab.post(FakeLab::zero + 20s, 0, crash);
  const v1::Observation seen = lab.drive("idle: 1h\nlate_joiners: 1");
  EXPECT_EQ(std::tuple(seen.crashes_size(), seen.phases_begun(), seen.timed_out()), std::tuple(1, 3U, false));
  EXPECT_EQ(lab.now(), FakeLab::zero + 20s);
}

}  // namespace
}  // namespace discobench

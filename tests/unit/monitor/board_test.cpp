#include "monitor/live/board.hpp"

#include <filesystem>

#include "common/file.hpp"
#include "common/schema/keys.hpp"
#include "monitor/live/live_file.hpp"
#include "monitor/server/dashboard.hpp"
#include "monitor/server/http.hpp"
#include "monitor/server/prometheus.hpp"
#include "tests/unit/expect.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;
using v1::Problem;

v1::Campaign two_hosts() {
  v1::Campaign campaign;
  campaign.add_hosts()->set_name("a");
  campaign.add_hosts()->set_name("b");
  v1::Settings& settings = *campaign.add_points()->mutable_settings();
  settings.set_hosts(2);
  settings.set_participants(4);
  return campaign;
}

class Board : public testing::Test {
 protected:
  Board() { begin(); }

  void begin() {
    run.set_id(run.id() + 1);
    run.set_point(1);
    board.begin_run(campaign, run, now);
  }

  void beat(std::size_t host) {
    v1::Event event;
    *event.mutable_progress() = progress;
    board.observe(host, event, now);
  }

  /// Reviewed each second, as the manager does.
  v1::Live after(std::chrono::seconds time) {
    for (const auto end = now + time; now < end; now += 1s) {
      board.review(now);
    }
    return board.review(now);
  }

  std::vector<Problem::Kind> kinds() {
    std::vector<Problem::Kind> found;
    const v1::Live live = board.review(now);
    std::ranges::transform(live.problems(), std::back_inserter(found), &Problem::kind);
    return found;
  }

  Clock::time_point now;
  v1::Campaign campaign = two_hosts();
  v1::Run run;
  v1::Progress progress;
  LiveBoard board{campaign, {}, now};
};

TEST_F(Board, NoHeartbeatIsDueBeforeTheStreamsOpenOrAfterTheRun) {
  EXPECT_THAT(after(60s).problems(), IsEmpty());
  beat(0);
  board.record(run, now);
  EXPECT_THAT(after(60s).problems(), IsEmpty());
}

TEST_F(Board, ASilentHostIsLateAndThenLost) {
  beat(0);
  EXPECT_THAT(after(2s).problems(), IsEmpty());
  beat(0);
  const v1::Live live = after(2s);
  ASSERT_THAT(kinds(), ElementsAre(Problem::KIND_LATE_HEARTBEAT));
  EXPECT_THAT(live.problems(0).hosts(), ElementsAre("b"));
  EXPECT_THAT(live_metrics(live),
              AllOf(HasSubstr("host_up{host=\"a\"} 1"), HasSubstr("host_up{host=\"b\"} 0")));

  run.set_status(v1::STATUS_INVALID);
  run.mutable_lab_fault()->set_host("b");
  run.mutable_lab_fault()->set_cause("its agent has been silent for 30 s");
  board.record(run, now);
  EXPECT_THAT(kinds(),
              ElementsAre(Problem::KIND_HOST_LOST, Problem::KIND_INVALID_RUN, Problem::KIND_LATE_HEARTBEAT));
}

TEST_F(Board, ASuspendedManagerBlamesNoHost) {
  beat(0);
  now += 1h;
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_F(Board, AHostIsSaturatedOnlyWhileItIsTimed) {
  progress.mutable_sample()->set_cpu_busy_percent(100);
  beat(0);
  beat(0);
  board.enter(v1::STAGE_MEASURING, {});
  progress.set_started(2);
  beat(0);
  beat(0);
  EXPECT_THAT(kinds(), IsEmpty());
  beat(0);
  EXPECT_THAT(kinds(), ElementsAre(Problem::KIND_SATURATED));
}

TEST_F(Board, AProblemCountsOnceInARunAndOutlivesIt) {
  progress.set_start_delay_s(0.5);
  beat(0);
  beat(1);
  begin();
  beat(1);
  begin();
  const Problem problem = board.review(now).problems(0);
  EXPECT_EQ(problem.kind(), Problem::KIND_LATE_START);
  EXPECT_EQ(problem.attempts(), 2U);
  EXPECT_EQ(problem.run(), 2U);
  EXPECT_FALSE(problem.current());
  EXPECT_THAT(problem.hosts(), ElementsAre("b"));
}

TEST_F(Board, HeartbeatsThatComeTogetherMakeOneEntry) {
  progress.set_participants(2);
  progress.set_ready(2);
  now += 500ms;
  beat(0);
  now += 10ms;
  beat(1);
  const v1::Live live = board.review(now);
  ASSERT_EQ(live.attempt().history_size(), 2);
  EXPECT_EQ(live.attempt().history(1).ready(), 4U);
}

TEST_F(Board, CountsTheLivingOnceEveryHostHasSpoken) {
  progress.set_participants(1);
  progress.set_ready(3);
  beat(0);
  EXPECT_EQ(board.review(now).attempt().participants(), 4U);
  beat(1);
  EXPECT_EQ(board.review(now).attempt().participants(), 2U);
  EXPECT_EQ(board.review(now).attempt().now().ready(), 2U);
}

TEST_F(Board, ADeadlineLastsAsLongAsItsPhase) {
  board.enter(v1::STAGE_MEASURING, now + 1s);
  board.expect_by(now + 19s);
  EXPECT_EQ(board.review(now).attempt().deadline_s(), 19);
  board.enter(v1::STAGE_HOLDING, now + 2s);
  EXPECT_FALSE(board.review(now).attempt().has_deadline_s());
}

TEST_F(Board, AStallHasItsCauseAndItsStep) {
  board.begin_step("first", now, now);
  board.begin_step("second", now, now);
  EXPECT_TRUE(board.review(now).attempt().steps(0).recovered());
  EXPECT_FALSE(board.review(now).attempt().steps(1).has_recovered());
  run.set_status(v1::STATUS_INCOMPLETE);
  run.set_timed_out(true);
  run.mutable_diagnosis()->set_cause("loss");
  run.add_steps()->set_recovered(true);
  run.add_steps();
  board.record(run, now);
  const v1::Live live = board.review(now);
  EXPECT_TRUE(live.attempt().steps(1).has_recovered() && !live.attempt().steps(1).recovered());
  EXPECT_EQ(live.problems(0).cause(), "loss");
  EXPECT_EQ(live.problems(0).settings(), "participants=4");
}

TEST_F(Board, AnInvalidRunIsOverOnceItsRetryHasAFinding) {
  run.set_status(v1::STATUS_INVALID);
  board.record(run, now);
  board.begin_run(campaign, run, now);
  EXPECT_FALSE(board.review(now).problems(0).over());
  run.set_status(v1::STATUS_COMPLETE);
  board.record(run, now);
  EXPECT_TRUE(board.review(now).problems(0).over());
}

TEST_F(Board, DropsAddUpOverRuns) {
  for (const int drops : {5, 2}) {
    begin();
    progress.mutable_sample()->set_udp_drops(drops);
    beat(0);
    beat(0);
  }
  EXPECT_EQ(board.review(now).hosts(0).udp_drops(), 2);
  EXPECT_EQ(board.review(now).hosts(0).udp_drops_total(), 7);
}

TEST_F(Board, ItsSizeIsBoundedHoweverLongTheCampaign) {
  v1::Event crash;
  crash.mutable_crash()->set_last_log(std::string(2000, 'x'));
  for (int runs = 0; runs < 2000; ++runs) {
    begin();
    board.observe(0, crash, now);
  }
  for (int beats = 1; beats <= 2 * 86400; ++beats) {
    now += 500ms;
    progress.set_matches(beats);
    beat(0);
  }
  const v1::Live live = board.review(now);
  EXPECT_LT(live.ByteSizeLong(), 8000U);
  const auto& history = live.attempt().history();
  ASSERT_GE(history.size(), 100);
  EXPECT_EQ(history[0].at_s(), 0);
  EXPECT_EQ(history.rbegin()->matches(), 2 * 86400);
  for (int i = 1; i < history.size(); ++i) {
    EXPECT_LT(history[i].at_s() - history[i - 1].at_s(), 86400.0 / 50);
  }
}

TEST_F(Board, AFileThatIsNoLongerWrittenIsSilent) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder.path() / "logs");
  const auto write = [&](double age_s) {
    v1::Live live = board.review(now);
    live.set_updated_unix_s(unix_time() - age_s);
    replace_file(folder.path() / "logs/live.json", to_json(live, true));
  };
  LiveReader reader(folder.path());
  write(3600);
  EXPECT_EQ(reader.read().state(), v1::Live::STATE_SILENT);
  write(3599);  // A writer whose clock is an hour behind
  EXPECT_EQ(reader.read().state(), v1::Live::STATE_RUNNING);
}

TEST(ListenAddress, IsReadOrRefused) {
  EXPECT_EQ(parse_listen_address(" [::1]:80 ", "--listen").host, "::1");
  EXPECT_EQ(parse_listen_address("Lab-1.example:65535", "--listen").port, 65535);
  for (const char* text :
       {"", "80", ":80", "host", "host:", "[::1]", "host:65536", "host:-1", "http://host:80"}) {
    EXPECT_THAT(refusal_of([&] { parse_listen_address(text, "--listen"); }), HasSubstr("is not ADDRESS:PORT"))
        << text;
  }
}

TEST(HostHeader, MustNameThisServer) {
  for (const char* header : {"localhost", "LOCALHOST:1", "127.0.0.1:9470", "[::1]:9470", "[::1]"}) {
    EXPECT_TRUE(is_own_host(header, {})) << header;
  }
  for (const char* header : {"", "other.example", "localhost.example", "127.0.0.1.example:80", "192.0.2.1"}) {
    EXPECT_FALSE(is_own_host(header, {})) << header;
  }
  EXPECT_TRUE(is_own_host("192.0.2.1:9470", {"0.0.0.0"}));
  EXPECT_FALSE(is_own_host("other.example:9470", {"0.0.0.0"}));
  EXPECT_TRUE(is_own_host("lab.example:9470", {"lab.example"}));
}

TEST(CampaignProgress, CountsDownAndThenUpWhileARunIsOverdue) {
  const CampaignProgress progress{.remaining = Seconds(100), .of_this_run = Seconds(5), .repeats = 3};
  EXPECT_EQ(progress.remaining_at(progress.as_of + 2s), Seconds(98));
  EXPECT_EQ(progress.remaining_at(progress.as_of + 5s), Seconds(95));
  EXPECT_EQ(progress.remaining_at(progress.as_of + 30s), Seconds(95 + (3 * 25)));
  const CampaignProgress to_a_deadline{.remaining = Seconds(100)};
  EXPECT_EQ(to_a_deadline.remaining_at(to_a_deadline.as_of + 30s), Seconds(70));
  EXPECT_EQ(to_a_deadline.remaining_at(to_a_deadline.as_of + 130s), Seconds(0));
}

}  // namespace
}  // namespace discobench

// One host's share of one run: the manager's commands, and the loop that waits for them.
#pragma once

#include <deque>
#include <filesystem>
#include <optional>

#include "agent/host/freeze_watch.hpp"
#include "agent/run/heartbeat.hpp"
#include "agent/run/phase_run.hpp"
#include "agent/run/timeline.hpp"

namespace discobench {

/// One thread does all of it, however many participants there are, and they die with that thread. Destroying
/// this ends them and removes their files.
class HostRun {
 public:
  /// Checks the plan. Throws bad input if it cannot be run here.
  HostRun(v1::HostPlan plan, const Testapps& testapps, const v1::Host& host,
          const std::filesystem::path& folder, Emit emit);

  void handle(const v1::Command& command);
  /// Looks after the participants until `wake_fd` is readable.
  void work_until(int wake_fd);

 private:
  enum class Stage : std::uint8_t { loading, running, holding, held, stopped };

  void obey(const v1::Command& command);
  void identify(const v1::Command::Identify& asked);
  void begin_phase(const v1::Command::Begin& begin);
  void order_taps(const v1::Command::OrderTaps& asked);
  void end_phase(Clock::time_point at);
  void end_data();
  void hold(bool stalled);
  void watch(Clock::duration span);
  void stop();

  void load_more();
  void count_living();
  /// On the run's clock, and on the real one.
  [[nodiscard]] Clock::time_point next_duty();
  [[nodiscard]] Clock::time_point next_real_duty();
  /// Takes the snapshots that are due; with `last`, all of them.
  void extend_timeline(bool last = false);
  void beat();
  /// Once the loads have been read, and those who were asked have answered or the time for that is up.
  void send_report();
  void send_watched_load();

  v1::HostPlan plan_;
  std::string interface_;
  RunClock clock_{plan_.lab()};
  Emit emit_;
  UdpCounts udp_before_ = read_udp_counts();
  std::uint64_t oom_kills_before_ = read_oom_kills();
  ProcessPool pool_;
  Sampler sampler_{pool_.processes()};
  GoalGiver goals_;
  v1::Living own_living_;  // As last told
  v1::Living all_living_;
  Heartbeat heartbeat_{plan_, pool_};
  FreezeWatch freeze_watch_;

  Stage stage_ = Stage::loading;
  std::deque<PhaseRun> phases_;  // Those that have begun
  Clock::time_point started_;    // Real
  std::optional<Timeline> timeline_;
  v1::Report report_;  // While it is holding
  Clock::time_point report_due_;
  std::optional<LoadMeter> watched_load_;
};

}  // namespace discobench

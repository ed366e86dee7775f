#pragma once

#include <deque>
#include <functional>
#include <optional>

#include <map>
#include <set>
#include "agent/host/capture.hpp"
#include "agent/host/network_meter.hpp"
#include "agent/host/sampler.hpp"
#include "agent/host/shared_memory.hpp"
#include "agent/run/change_meter.hpp"
#include "agent/run/goals.hpp"
#include "agent/run/report.hpp"
#include "agent/run/timeline_meter.hpp"
#include "common/file.hpp"

namespace discobench {

/// One host's share of one run. One thread does all of it, however many participants there are,
/// and they die with that thread. Destroying this ends them and removes their files.
class HostRun {
 public:
  using Emit = std::function<void(v1::Event)>;

  /// Checks the plan. Throws bad input if it cannot be run here.
  HostRun(v1::HostPlan plan, const Testapps& testapps, const v1::Host& host,
          const std::filesystem::path& folder, Emit emit);
  HostRun(const HostRun&) = delete;
  HostRun& operator=(const HostRun&) = delete;
  ~HostRun();

  void handle(const v1::Command& command);
  /// Looks after the participants until `wake_fd` is readable.
  void work_until(int wake_fd);

 private:
  void launch_some();
  void attend(std::uint64_t source);
  void begin_phase(const v1::Command::Begin& begin);
  void schedule_actions();
  void begin_change(std::uint32_t phase);
  void end_phase(std::int64_t at_ns);
  void end_change();
  void identify(const v1::Command::Identify& asked);
  void run_timers();
  [[nodiscard]] bool is_watching() const;
  [[nodiscard]] std::uint64_t network_bytes() {
    return network_meter_->bytes_sent(probe_frame_bytes(processes_));
  }
  /// Of the present phase, which is to converge.
  void check_convergence();
  RunningProcess& process_of(std::uint32_t index);
  /// Once the timed part is over, and the meter has had its time.
  void read_load();
  /// Takes the readings that are due; with `last`, all of them.
  void extend_timeline(bool last = false);
  void beat();
  void hold(bool stalled);
  /// Once those who were asked have answered, or the time for that is up.
  void send_report();
  void stop();
  void end_all();
  void signal_all();
  [[nodiscard]] Clock::time_point next_duty() const;

  v1::HostPlan plan_;
  std::vector<const Testapp*> testapps_;  // For each program
  v1::Assignment common_;                 // What all of its participants' assignments have
  Emit emit_;
  TemporaryFolder folder_;
  Descriptor epoll_;
  int wake_fd_ = -1;
  std::optional<SharedMemoryFiles> shared_files_;  // Before the processes, so that it outlasts them
  std::optional<Capture> capture_;
  std::map<std::uint32_t, Secrets> secrets_;  // By program
  LogGroups log_groups_;
  Processes processes_;
  std::map<std::uint32_t, std::pair<std::size_t, std::uint32_t>>
      places_;                               // Each participant's process, and its place there
  std::set<std::uint32_t> first_processes_;  // Those that the first phase acts on
  int ready_ = 0;
  std::uint32_t participants_ready_ = 0;
  v1::Ready first_ready_;
  bool all_ready_ = false;
  bool held_ = false;  // Its report has been sent
  bool stopped_ = false;

  const v1::Phase* phase_ = nullptr;
  std::optional<Clock::time_point> start_;  // Of that phase
  Clock::time_point awaited_from_;
  std::multimap<Clock::time_point, std::function<void()>> timers_;
  GoalGiver goals_;
  v1::Readings snapshots_;
  std::optional<ChangeMeter> change_meter_;
  std::optional<Clock::time_point> first_change_;
  std::vector<v1::Report::Change> changes_;
  bool matched_ = false;
  bool settled_ = false;
  std::optional<Clock::time_point> first_start_;
  std::optional<LoadMeter> load_meter_;  // Until the present phase's load has been read
  // By the wire, the end of a phase is known only after a quiet time, which must not water its load down.
  bool by_wire_ = false;
  std::deque<std::pair<Clock::time_point, v1::Load>> load_trail_;
  std::uint32_t load_phase_ = 0;
  bool timed_part_over_ = false;
  std::vector<v1::Load> loads_;
  std::optional<PaceMeter> pace_meter_;
  std::optional<NetworkMeter> network_meter_;
  std::optional<TimelineMeter> timeline_;  // From the start of a discovery test until the hold
  FreezeWatch freeze_watch_;

  std::optional<v1::Report> report_;
  Clock::time_point report_due_;
  UdpCounts udp_before_ = read_udp_counts();
  std::uint64_t oom_kills_before_ = read_oom_kills();
  struct Beat {
    Clock::time_point at = Clock::now();
    CpuTicks ticks = read_cpu_ticks();
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_received = 0;
  } last_beat_;
};

}  // namespace discobench

// What the manager hears: heartbeats, the report at the hold, and the counts once all have stopped.
#include <algorithm>

#include "agent/run/host_run.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::chrono::seconds inquiry_patience{3};

}  // namespace

void HostRun::beat() {
  v1::Event event;
  Beat now;
  v1::Progress& progress = *event.mutable_progress() = progress_of(processes_, first_processes_, now.at);
  for (auto place = static_cast<int>(processes_.size()); place < plan_.processes_size(); ++place) {
    const v1::Process& unloaded = plan_.processes(place);
    if (first_processes_.contains(unloaded.participants(0).index())) {
      progress.set_participants(progress.participants() + unloaded.participants_size());
      progress.set_servers(progress.servers() + (unloaded.participants(0).server() ? 1 : 0));
    }
  }
  progress.set_ready(participants_ready_);
  const v1::Totals traffic = traffic_of(processes_);
  now.bytes_sent = traffic.bytes_sent();
  now.bytes_received = traffic.bytes_received();
  const double elapsed = Seconds(now.at - last_beat_.at).count();
  v1::HostSample& sample = *progress.mutable_sample();
  sample.set_cpu_busy_percent(busy_percent(last_beat_.ticks, now.ticks).value_or(0));
  sample.set_memory_used_bytes(read_memory_used());
  sample.set_bytes_sent_per_s(static_cast<double>(now.bytes_sent - last_beat_.bytes_sent) / elapsed);
  sample.set_bytes_received_per_s(static_cast<double>(now.bytes_received - last_beat_.bytes_received) /
                                  elapsed);
  sample.set_udp_drops(read_udp_counts().dropped_since(udp_before_));
  last_beat_ = now;
  emit_(std::move(event));
}

void HostRun::hold(bool stalled) {
  settled_ = timed_part_over_ = true;
  end_change();
  read_load();
  beat();
  report_ = report_on(processes_);
  *report_->mutable_readings()->mutable_phases() = snapshots_.phases();
  report_->mutable_changes()->Assign(changes_.begin(), changes_.end());
  if (timeline_) {
    extend_timeline(true);
    *report_->mutable_timeline() = std::exchange(timeline_, std::nullopt)->read();
  }
  if (pace_meter_) {
    pace_meter_->add(gains_of(processes_, Clock::now()));
    *report_->mutable_pace() = pace_meter_->read();
    freeze_watch_.look_at_children();
    add_freezes(freeze_watch_.since(*first_start_), processes_, *report_);
  }
  report_due_ = Clock::now() + inquiry_patience;
  for (RunningProcess& process : processes_) {
    if (stalled && !process.excused && std::ranges::any_of(process.members, [](const Member& member) {
          return member.counters.enabled_ns != 0 && member.matches() < member.matches_due();
        })) {
      process.inquire();
    }
  }
  send_report();
}

void HostRun::send_report() {
  if (!report_ || load_meter_ ||
      (Clock::now() < report_due_ && std::ranges::any_of(processes_, &RunningProcess::owes_an_answer))) {
    return;
  }
  v1::Event event;
  v1::Report& report = *event.mutable_report() = *std::exchange(report_, std::nullopt);
  held_ = true;
  report.mutable_loads()->Assign(loads_.begin(), loads_.end());
  for (const RunningProcess& process : processes_) {
    process.add_names(report);
  }
  for (v1::LogGroup& group : log_groups_.groups()) {
    *report.add_log_groups() = std::move(group);
  }
  emit_(std::move(event));
}

void HostRun::end_all() {
  stopped_ = true;
  settled_ = true;
  load_meter_.reset();
  timeline_.reset();
  change_meter_.reset();
  timers_.clear();
  signal_all();
  for (RunningProcess& process : processes_) {
    process.await_end();
  }
}

void HostRun::stop() {
  end_all();
  v1::Event event;
  v1::HostResult& result = *event.mutable_stopped() = sum_up(processes_);
  const UdpCounts udp = read_udp_counts();
  result.set_udp_packets_sent(udp.sent - udp_before_.sent);
  result.set_udp_packets_received(udp.received - udp_before_.received);
  result.set_udp_drops(udp.dropped_since(udp_before_));
  result.set_oom_kills(read_oom_kills() - oom_kills_before_);
  for (const v1::Load& load : loads_) {
    result.set_cpu_busy_percent(
        std::max(result.cpu_busy_percent(), 100 * load.busy_s() / (load.span_s() * load.cores_size())));
  }
  processes_.clear();
  if (capture_) {
    capture_->deliver([&](std::string piece) {
      v1::Event next;
      next.set_capture(std::move(piece));
      emit_(std::move(next));
    });
    capture_.reset();
  }
  shared_files_.reset();
  last_beat_ = {};
  spdlog::info("{}: stopped", printable(plan_.label()));
  emit_(std::move(event));
}

}  // namespace discobench

#include "agent/run/host_run.hpp"

#include <google/protobuf/util/message_differencer.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <algorithm>
#include <array>
#include <limits>

#include "agent/run/report.hpp"
#include "common/figures/timeline.hpp"
#include "common/text.hpp"
#include "proto/participant.hpp"

namespace discobench {

HostRun::HostRun(v1::HostPlan plan, const Testapps& testapps, const v1::Host& host,
                 const std::filesystem::path& folder, Emit emit)
    : plan_(std::move(plan)),
      interface_(host.interface()),
      emit_([this, emit = std::move(emit)](v1::Event event) {
        if (!event.has_progress()) {
          clock_.note_event();
        }
        emit(std::move(event));
      }),
      pool_(plan_, testapps, host, folder) {}

void HostRun::handle(const v1::Command& command) {
  obey(command);
  clock_.note_command_done();
}

void HostRun::obey(const v1::Command& command) {
  const bool in_phase = stage_ == Stage::running && !phases_.empty();
  if (command.has_read_clock()) {
    v1::Event event;
    event.set_clock_ns(to_ns(Clock::now()));
    emit_(std::move(event));
  } else if (command.has_identify() && stage_ == Stage::running) {
    identify(command.identify());
  } else if (command.has_begin() && stage_ == Stage::running && command.begin().phase() == phases_.size() &&
             std::ssize(phases_) < plan_.phases_size()) {
    begin_phase(command.begin());
  } else if (command.has_order_taps() &&
             (command.order_taps().has_fault() ? in_phase : stage_ == Stage::running)) {
    order_taps(command.order_taps());
  } else if (command.has_end() && in_phase) {
    end_phase(from_ns(command.end().at_ns()));
  } else if (command.has_end_data() && in_phase) {
    end_data();
  } else if (command.has_hold() && stage_ < Stage::holding) {
    hold(command.hold().stalled());
  } else if (command.has_watch() && stage_ == Stage::held) {
    watch(std::chrono::nanoseconds(command.watch().duration_ns()));
  } else if (command.has_living()) {
    all_living_ = command.living();
    tell_of_living(all_living_, pool_.processes());
  } else if (command.has_stop()) {
    stop();
  } else {
    throw bad_input("a command came out of turn, or is unknown to this agent");
  }
}

void HostRun::identify(const v1::Command::Identify& asked) {
  v1::Event event;
  event.mutable_names();
  for (const std::uint32_t index : asked.processes()) {
    if (const RunningProcess* process = pool_.find(index)) {
      for (const Member& member : process->members) {
        event.mutable_names()->add_names(member.counters.name);
      }
    }
  }
  emit_(std::move(event));
}

void HostRun::begin_phase(const v1::Command::Begin& begin) {
  if (phases_.empty()) {
    started_ = clock_.is_lockstep() ? Clock::now() : from_ns(begin.at_ns());
  }
  if (!phases_.empty()) {
    phases_.back().close();
  } else if (plan_.intervals() > 0) {
    sampler_.read_network_of(interface_, clock_.linked_host());
    timeline_.emplace(from_ns(begin.at_ns()), Slowdown(plan_.slowdown()).real(shortest_interval),
                      sampler_.take(Sampler::Depth::cpu), plan_.intervals());
  }
  phases_.emplace_back(PhaseRun::Host{plan_, pool_, sampler_, goals_, emit_, clock_}, begin);
  freeze_watch_.look_at_children();
}

void HostRun::order_taps(const v1::Command::OrderTaps& asked) {
  v1::Order order;
  if (asked.has_loss()) {
    *order.mutable_loss() = asked.loss();
  } else if (asked.fault().kind() == v1::STEP_ACTION_OUTAGE) {
    const std::int64_t from_ns = to_ns(phases_.back().start());
    order.mutable_outage()->set_from_ns(from_ns);
    order.mutable_outage()->set_until_ns(asked.fault().has_for_ns()
                                             ? from_ns + asked.fault().for_ns()
                                             : std::numeric_limits<std::int64_t>::max());
  } else {
    throw bad_input("a tap cannot make this fault");
  }
  for (RunningProcess& process : pool_.processes()) {
    if (asked.has_loss() || process.start) {
      process.give(order);
    }
  }
}

void HostRun::end_phase(Clock::time_point at) {
  phases_.back().end(at);
  if (timeline_ && phases_.size() == 1) {
    extend_timeline();
    timeline_->end_timed_part(at, traffic_in(phases_.back().readings().last()));
  }
  pool_.note_ports();
}

void HostRun::end_data() {
  phases_.back().close();
  v1::Order order;
  order.mutable_end_data();
  for (RunningProcess& process : pool_.processes()) {
    process.give(order);
  }
}

void HostRun::hold(bool stalled) {
  constexpr std::chrono::seconds inquiry_patience{3};
  count_living();
  stage_ = Stage::holding;
  if (!phases_.empty()) {
    phases_.back().close();
  }
  beat();
  pool_.note_ports();
  report_ = report_on(pool_.processes());
  if (auto probe = sampler_.read_probe(&ProbeCounters::run)) {
    *report_.mutable_probe() = *std::move(probe);
  }
  for (const PhaseRun& phase : phases_) {
    *report_.mutable_readings()->add_phases() = phase.readings();
  }
  if (timeline_) {
    extend_timeline(true);
    *report_.mutable_timeline() = std::exchange(timeline_, std::nullopt)->read();
  }
  if (!phases_.empty()) {
    *report_.mutable_pace() = phases_.back().pace().value_or(v1::Pace());
    freeze_watch_.look_at_children();
    add_freezes(freeze_watch_.since(started_), pool_.processes(), report_);
  }
  report_due_ = Clock::now() + inquiry_patience;
  for (RunningProcess& process : pool_.processes()) {
    const bool lacks_matches =
        stalled && std::ranges::any_of(process.members, [](const Member& member) {
          return member.counters.enabled_ns != 0 && member.matches() < member.matches_due();
        });
    if (!process.removed &&
        (lacks_matches || (plan_.takes_accounts() && process.counters().started_ns != 0))) {
      process.inquire(lacks_matches);
    }
  }
  send_report();
}

// Only a busy machine gets this look, and what they sent meanwhile would be in the host's totals.
void HostRun::watch(Clock::duration span) {
  pool_.suspend_all();
  watched_load_.emplace(sampler_.cpu_ns(), span).begin();
}

void HostRun::stop() {
  stage_ = Stage::stopped;
  pool_.end_all();
  v1::Event event;
  v1::HostResult& result = *event.mutable_stopped() =
      sum_up(pool_.processes(), sampler_.take(Sampler::Depth::counters).totals());
  const UdpCounts udp = read_udp_counts();
  result.set_udp_packets_sent(udp.sent - udp_before_.sent);
  result.set_udp_packets_received(udp.received - udp_before_.received);
  result.set_udp_drops(udp.dropped_since(udp_before_));
  result.set_udp_memory_drops(udp.dropped_for_memory - udp_before_.dropped_for_memory);
  result.set_oom_kills(read_oom_kills() - oom_kills_before_);
  phases_.clear();
  timeline_.reset();
  watched_load_.reset();
  pool_.clear([&](std::string piece) {
    v1::Event next;
    next.set_capture(std::move(piece));
    emit_(std::move(next));
  });
  spdlog::info("{}: stopped", printable(plan_.label()));
  emit_(std::move(event));
}

void HostRun::work_until(int wake_fd) {
  std::array<pollfd, 2> sources{{{wake_fd, POLLIN}, {pool_.fd(), POLLIN}}};
  while (sources[0].revents == 0) {
    load_more();
    freeze_watch_.woke(clock_.wait(sources, next_duty(), next_real_duty()));
    const Clock::time_point woke = run_now();
    if (!phases_.empty()) {
      phases_.back().run_timers();
    }
    for (v1::Crash& crash : sources[1].revents != 0 ? pool_.attend() : std::vector<v1::Crash>()) {
      v1::Event event;
      *event.mutable_crash() = std::move(crash);
      emit_(std::move(event));
    }
    if (sources[1].revents != 0) {
      clock_.note_stirring();  // A successor may have been given its orders
    }
    count_living();
    extend_timeline();
    if (!phases_.empty()) {
      phases_.back().look(woke);
    }
    for (PhaseRun& phase : phases_) {
      if (phase.load() != nullptr) {
        phase.load()->attend();
      }
    }
    send_report();
    send_watched_load();
    if (Clock::now() >= heartbeat_.due()) {
      beat();
    }
  }
}

void HostRun::count_living() {
  if (stage_ != Stage::running || std::ranges::none_of(plan_.programs(), [](const v1::Program& one) {
        return is_by_wire(one.configuration());
      })) {
    return;
  }
  for (RunningProcess& process : pool_.processes()) {
    process.admit_launched();
  }
  tell_of_living(all_living_, pool_.processes());
  v1::Event event;
  *event.mutable_living() = living_among(pool_.processes());
  if (!google::protobuf::util::MessageDifferencer::Equals(event.living(), own_living_)) {
    own_living_ = event.living();
    emit_(std::move(event));
  }
}

void HostRun::load_more() {
  if (stage_ != Stage::loading) {
    return;
  }
  pool_.load_more();
  if (pool_.all_ready()) {
    stage_ = Stage::running;
    spdlog::info("{}: ready", printable(plan_.label()));
    v1::Event event;
    *event.mutable_ready() = pool_.first_ready();
    emit_(std::move(event));
  }
}

Clock::time_point HostRun::next_duty() {
  constexpr Clock::time_point never = Clock::time_point::max();
  return std::min(phases_.empty() ? never : phases_.back().next_duty(),
                  timeline_ ? timeline_->next_due(run_now()) : never);
}

Clock::time_point HostRun::next_real_duty() {
  constexpr std::chrono::milliseconds answer_look_period{40};
  constexpr Clock::time_point never = Clock::time_point::max();
  Clock::time_point due =
      std::min({heartbeat_.due(), stage_ == Stage::holding ? Clock::now() + answer_look_period : never,
                watched_load_ ? watched_load_->earliest_end() : never});
  for (PhaseRun& phase : phases_) {
    due = std::min(due, phase.load() != nullptr ? phase.load()->due() : never);
  }
  return due;
}

void HostRun::extend_timeline(bool last) {
  const Clock::time_point now = run_now();
  if (timeline_ && timeline_->wants_traffic(now)) {
    timeline_->add_traffic(sampler_.take(Sampler::Depth::network));
  }
  if (timeline_ && (last || timeline_->wants_sample(now))) {
    timeline_->add_sample(
        sampler_.take(last || timeline_->wants_memory(now) ? Sampler::Depth::memory : Sampler::Depth::cpu,
                      &ProbeCounters::interval));
  }
}

void HostRun::beat() {
  v1::Event event;
  *event.mutable_progress() = heartbeat_.beat(sampler_.take(Sampler::Depth::counters).totals(),
                                              read_udp_counts().dropped_since(udp_before_));
  emit_(std::move(event));
}

void HostRun::send_report() {
  const auto awaits_load = [](PhaseRun& phase) {
    return phase.load() != nullptr && phase.load()->is_pending();
  };
  if (stage_ != Stage::holding || std::ranges::any_of(phases_, awaits_load) ||
      (Clock::now() < report_due_ &&
       std::ranges::any_of(pool_.processes(), &RunningProcess::owes_an_answer))) {
    return;
  }
  stage_ = Stage::held;
  v1::Event event;
  v1::Report& report = *event.mutable_report() = std::exchange(report_, {});
  for (PhaseRun& phase : phases_) {
    if (phase.load() != nullptr && phase.load()->read()) {
      *report.add_loads() = *phase.load()->read();
    }
  }
  for (const RunningProcess& process : pool_.processes()) {
    process.add_names(report);
  }
  std::ranges::move(pool_.log_groups(), RepeatedFieldBackInserter(report.mutable_log_groups()));
  emit_(std::move(event));
}

void HostRun::send_watched_load() {
  if (watched_load_ && Clock::now() >= watched_load_->earliest_end()) {
    v1::Event event;
    *event.mutable_load() = std::exchange(watched_load_, std::nullopt)->read(sampler_.cpu_ns());
    emit_(std::move(event));
  }
}

}  // namespace discobench

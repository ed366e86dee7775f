#include "agent/run/host_run.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <thread>

#include "agent/run/running_process.hpp"
#include "common/figures/timeline.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto heartbeat_period = 500ms;
// Participants time themselves, so the looks at their counters decide only when a run ends. Each takes a
// core from them, so they thin out as a run goes on. The cut must come before the checkpoints wrap.
constexpr Clock::duration shortest_look_period = 40ms;
constexpr Clock::duration longest_look_period = 250ms;
// The host's load is taken until the cut, which follows the last look, so a late one would water a saturated
// run down.
constexpr int looks_in_time_so_far = 25;

/// Early enough not to hold up an action.
constexpr auto change_reading_lead = 10ms;

constexpr auto inquiry_patience = 3s;
constexpr std::uint32_t max_domain_participants = 100'000;
constexpr std::uint64_t wake_source = ~std::uint64_t{0};

/// One for each core, and one to take over. More at once would only drive each other out of the caches.
int max_loading() {
  static const int most = static_cast<int>(std::thread::hardware_concurrency()) + 1;
  return most;
}

const v1::Domain& domain_of(const v1::HostPlan& plan, const v1::Participant& participant) {
  const auto found = std::ranges::find(plan.domains(), participant.domain(), &v1::Domain::id);
  if (found == plan.domains().end() || std::max(found->participants(), found->successors()) > max_domain_participants) {
    throw bad_input(fmt::format("participant {} has no valid domain in the plan", participant.index()));
  }
  return *found;
}

void watch(const Descriptor& epoll, int fd, std::uint64_t source) {
  epoll_event interest{.events = EPOLLIN, .data = {.u64 = source}};
  checked(epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &interest), "watch a descriptor");
}

}  // namespace

HostRun::HostRun(v1::HostPlan plan, const Testapps& testapps, const v1::Host& host,
                 const std::filesystem::path& folder, Emit emit)
    : plan_(std::move(plan)),
      emit_(std::move(emit)),
      folder_(folder),
      epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "make an epoll set")) {
  for (const v1::Program& program : plan_.programs()) {
    testapps_.push_back(&find_testapp(testapps, program.testapp()));
  }
  common_.set_interface(host.interface());
  *common_.mutable_conditions() = plan_.conditions();
  if (plan_.transport() == v1::TRANSPORT_SHM ||
      std::ranges::any_of(plan_.programs(), [](const v1::Program& program) {
        return program.configuration().tuning().transport() == v1::TRANSPORT_UDP4_PLUS_SHM;
      })) {
    shared_files_.emplace();
  }
  common_.set_address(plan_.transport() == v1::TRANSPORT_UDP6 ? host.address6() : host.address4());
  if (common_.address().empty()) {
    throw bad_input("the interface " + host.interface() + " has no address for this transport");
  }
  for (int place = 0; place < plan_.processes_size(); ++place) {
    const v1::Process& process = plan_.processes(place);
    if (process.participants().empty() || process.program() >= testapps_.size()) {
      throw bad_input("a process of the plan has no participant, or no program");
    }
    for (int member = 0; member < process.participants_size(); ++member) {
      domain_of(plan_, process.participants(member));
      places_[process.participants(member).index()] = {place, member};
    }
  }
  for (const v1::Action& action : plan_.phases().at(0).actions()) {
    first_processes_.insert(action.processes().begin(), action.processes().end());
  }
  if (plan_.capture()) {
    capture_.emplace(common_.address(), folder_.path() / "capture.pcap");
  }
  spdlog::info("{}: preparing {}{}", printable(plan_.label()), count_of(places_.size(), "participant"),
               testapps_.empty() ? "" : " of " + testapps_.front()->program.string());
}

HostRun::~HostRun() {
  signal_all();
}

/// All first: each then waits for only its own end.
void HostRun::signal_all() {
  for (const RunningProcess& process : processes_) {
    if (shared_files_ && !process.has_ended()) {
      shared_files_->note(process.counters().pid);
    }
    process.signal_kill();
  }
}

void HostRun::launch_some() {
  while (!stopped_ && std::ssize(processes_) < std::min(plan_.processes_size(), ready_ + max_loading())) {
    const std::uint64_t place = processes_.size();
    const v1::Process& planned = plan_.processes(static_cast<int>(place));
    const v1::Participant& first = planned.participants(0);
    *common_.mutable_configuration() = plan_.programs(static_cast<int>(planned.program())).configuration();
    *common_.mutable_domain() = domain_of(plan_, first);
    const auto credentials = plan_.credentials().find(first.index());
    Launch launch =
        testapps_[planned.program()]->launch("run", folder_.path() / std::to_string(original_of(first)));
    launch.first_to_be_killed = true;
    launch.niceness = static_cast<int>(std::min(plan_.niceness(), max_niceness));
    RunningProcess& process = processes_.emplace_back(
        std::move(launch), planned, common_,
        credentials == plan_.credentials().end() ? nullptr : &credentials->second, log_groups_);
    if (planned.has_predecessor()) {
      process.succeed(process_of(planned.predecessor()));
    }
    process.due = first_processes_.contains(first.index());
    watch(epoll_, process.control_fd(), 2 * place);
    watch(epoll_, process.output_fd(), (2 * place) + 1);
  }
  if (!all_ready_ && ready_ >= plan_.processes_size()) {
    all_ready_ = true;
    spdlog::info("{}: ready", printable(plan_.label()));
    v1::Event event;
    *event.mutable_ready() = first_ready_;
    emit_(std::move(event));
  }
}

void HostRun::attend(std::uint64_t source) {
  RunningProcess& process = processes_[source / 2];
  if (source % 2 == 1) {
    process.read_output();
  } else if (process.control_fd() < 0) {
    return;  // Reaped already
  } else if (const auto ready = process.receive()) {
    first_ready_ = ready_++ == 0 ? *ready : first_ready_;
    participants_ready_ += static_cast<std::uint32_t>(process.members.size());
  } else if (std::optional<v1::Crash> crash = process.reap()) {
    v1::Event event;
    *event.mutable_crash() = *std::move(crash);
    emit_(std::move(event));
  }
}

Clock::time_point HostRun::next_duty() const {
  const auto next_beat = last_beat_.at + heartbeat_period;
  if (report_) {
    return std::min({next_beat, Clock::now() + shortest_look_period,
                     load_meter_ ? load_meter_->earliest_end() : next_beat});
  }
  if (load_meter_ && !load_meter_->has_begun()) {
    return std::min(next_beat, *start_);
  }
  if (!is_watching()) {
    return load_meter_ && timed_part_over_ ? std::min(next_beat, load_meter_->earliest_end()) : next_beat;
  }
  const auto now = Clock::now();
  const Clock::duration period =
      phase_->converged().look_seldom()
          ? longest_look_period
          : std::clamp((now - awaited_from_) / looks_in_time_so_far, shortest_look_period, longest_look_period);
  return std::min(next_beat, now + period);
}

bool HostRun::is_watching() const {
  return start_ && (!settled_ || change_meter_);
}

void HostRun::run_timers() {
  while (!timers_.empty() && timers_.begin()->first <= Clock::now()) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

void HostRun::work_until(int wake_fd) {
  if (std::exchange(wake_fd_, wake_fd) != wake_fd) {
    watch(epoll_, wake_fd, wake_source);
  }
  for (bool woken = false; !woken;) {
    launch_some();
    const auto now = Clock::now();
    const auto due = std::min({next_duty(), timeline_ ? timeline_->next_due(now) : Clock::time_point::max(),
                               timers_.empty() ? Clock::time_point::max() : timers_.begin()->first});
    const auto patience = std::max(0ms, std::chrono::ceil<std::chrono::milliseconds>(due - now));
    std::array<epoll_event, 64> events{};
    const int count = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()),
                                 static_cast<int>(patience.count()));
    freeze_watch_.woke(now + patience);
    const auto woke = Clock::now();
    run_timers();
    for (const epoll_event& event : std::span(events.data(), std::max(count, 0))) {
      if (event.data.u64 == wake_source) {
        woken = true;
      } else {
        attend(event.data.u64);
      }
    }
    extend_timeline();
    if (is_watching() && woke >= awaited_from_) {
      check_convergence();
    }
    read_load();
    send_report();
    if (Clock::now() >= last_beat_.at + heartbeat_period) {
      beat();
    }
  }
}

void HostRun::handle(const v1::Command& command) {
  if (command.has_probe()) {
    v1::Event event;
    event.set_clock_ns(to_ns(Clock::now()));
    emit_(std::move(event));
  } else if (command.has_begin() && all_ready_ && !stopped_ &&
             std::cmp_less(command.begin().phase(), plan_.phases_size()) &&
             (phase_ == nullptr || command.begin().phase() > snapshots_.phases().rbegin()->phase())) {
    begin_phase(command.begin());
  } else if (command.has_snapshot() && phase_ != nullptr) {
    end_phase(command.snapshot().at_ns());
  } else if (command.has_identify() && all_ready_ && !stopped_) {
    identify(command.identify());
  } else if (command.has_hold()) {
    hold(command.hold().stalled());
  } else if (command.has_watch() && held_ && !load_meter_) {
    load_meter_.emplace(cpu_ns_of(processes_), std::chrono::nanoseconds(command.watch().duration_ns()))
        .begin();
  } else if (command.has_stop()) {
    stop();
  } else {
    throw bad_input("a command came out of turn, or is unknown to this agent");
  }
}

RunningProcess& HostRun::process_of(std::uint32_t index) {
  if (!places_.contains(index) || places_[index].first >= processes_.size()) {
    throw bad_input(fmt::format("a phase names participant {}, which is not on this host", index));
  }
  return processes_[places_[index].first];
}

void HostRun::identify(const v1::Command::Identify& asked) {
  v1::Event event;
  event.mutable_names();
  for (const std::uint32_t index : asked.processes()) {
    if (places_.contains(index)) {
      for (const Member& member : process_of(index).members) {
        event.mutable_names()->add_names(member.counters.name);
      }
    }
  }
  emit_(std::move(event));
}

void HostRun::begin_phase(const v1::Command::Begin& begin) {
  phase_ = &plan_.phases(static_cast<int>(begin.phase()));
  start_ = begin.at_ns() == 0 ? Clock::now() : from_ns(begin.at_ns());
  awaited_from_ = *start_ + std::chrono::nanoseconds(phase_->converged().from_ns());
  if (!first_start_ && !phase_->converged().look_seldom()) {
    const bool changes = std::ranges::any_of(plan_.phases(), [](const v1::Phase& one) { return one.converged().lasting(); });
    network_meter_.emplace(common_.interface());
    timeline_.emplace(*start_, to_duration(shortest_interval_s * std::max(1.0, plan_.conditions().slowdown())),
                      sample_of(processes_, false), changes ? 4 * usual_intervals : usual_intervals);
  }
  first_start_ = first_start_.value_or(*start_);
  v1::Readings::OfPhase& snapshots = *snapshots_.add_phases();
  snapshots.set_phase(begin.phase());
  settled_ = !phase_->has_converged();
  schedule_actions();
  if (phase_->has_converged()) {
    matched_ = timed_part_over_ = false;
    load_phase_ = begin.phase();
    freeze_watch_.look_at_children();
  }
  if (phase_->converged().lasting()) {
    begin_change(begin.phase());
  } else if (phase_->has_converged()) {
    load_meter_.emplace(cpu_ns_of(processes_));
    pace_meter_.emplace(gains_of(processes_, *start_), plan_.conditions().slowdown());
  } else if (phase_->measured()) {
    *snapshots.mutable_first() = take_snapshot(processes_, 0, *start_);
  }
  for (const auto& entry : phase_->goals()) {
    process_of(entry.first);  // Refuses one that is not here
  }
  goals_.give(*phase_, begin, processes_);
}

void HostRun::schedule_actions() {
  for (const v1::Action& action : phase_->actions()) {
    if (!ActionKind::all().contains(action.kind_case())) {
      throw bad_input("the plan has an action that this agent does not know");
    }
    const ActionKind* kind = ActionKind::all()[action.kind_case()];
    const Clock::time_point at = *start_ + std::chrono::nanoseconds(action.after_ns());
    for (const std::uint32_t index : action.processes()) {
      RunningProcess& process = process_of(index);
      if (kind->called == ActionKind::Called::ahead) {
        kind->begin(action, process, at);
        continue;
      }
      timers_.emplace(at, [this, kind, &action, &process, at] {
        kind->begin(action, process, at);
        if (change_meter_) {
          change_meter_->acted(at);
        }
      });
    }
  }
}

void HostRun::begin_change(std::uint32_t phase) {
  if (!network_meter_) {
    throw bad_input("only a discovery test can have lasting goals");
  }
  for (const std::uint32_t index : phase_->parting().processes()) {
    if (phase_->parting().for_good() && places_.contains(index)) {
      process_of(index).excused = true;
      if (shared_files_) {
        shared_files_->note(process_of(index).counters().pid);
      }
    }
  }
  first_change_ = first_change_.value_or(*start_);
  change_meter_.emplace(*phase_, phase, *start_, *start_ - *first_start_, processes_);
  load_meter_.reset();
  timers_.emplace(*start_ - change_reading_lead, [this] { change_meter_->begin(processes_, network_bytes()); });
  // The wait for a return would water the load of the recovery down.
  timers_.emplace(awaited_from_, [this] {
    load_meter_.emplace(cpu_ns_of(processes_)).begin();
    pace_meter_.emplace(gains_of(processes_, awaited_from_), plan_.conditions().slowdown());
  });
  timers_.emplace(*start_ + std::chrono::nanoseconds(phase_->converged().least_ns()), [] {});
}

void HostRun::end_change() {
  timers_.clear();
  if (change_meter_) {
    changes_.push_back(std::exchange(change_meter_, std::nullopt)->end(processes_, network_bytes(), *first_change_));
  }
}

void HostRun::end_phase(std::int64_t at_ns) {
  timed_part_over_ = true;
  v1::Snapshot& last = *snapshots_.mutable_phases()->rbegin()->mutable_last() =
      take_snapshot(processes_, at_ns, Clock::time_point::max());
  if (timeline_ && snapshots_.phases_size() == 1) {
    extend_timeline();
    timeline_->end_timed_part(from_ns(last.at_ns()), traffic_in(last));
  }
  for (const RunningProcess& process : processes_) {
    if (change_meter_ && process.start < start_) {
      last.mutable_processes()->erase(process.index());  // Only a newcomer's figures end here
    }
  }
  end_change();
}

void HostRun::extend_timeline(bool last) {
  const auto now = Clock::now();
  if (timeline_ && timeline_->wants_traffic(now)) {
    timeline_->add_traffic(now, {network_bytes(), traffic_of(processes_)});
  }
  if (timeline_ && (last || timeline_->wants_sample(now))) {
    v1::Timeline::Sample sample = sample_of(processes_, last || timeline_->wants_memory(now));
    sample.set_network_bytes(network_bytes());
    timeline_->add_sample(now, std::move(sample));
  }
}

void HostRun::read_load() {
  if (!load_meter_ || !timed_part_over_) {
    return;
  }
  if (!load_meter_->has_begun()) {
    load_meter_.reset();  // A crash came before the start
  } else if (Clock::now() >= load_meter_->earliest_end()) {
    v1::Event event;
    *event.mutable_load() = std::exchange(load_meter_, std::nullopt)->read(cpu_ns_of(processes_));
    event.mutable_load()->set_phase(load_phase_);
    if (held_) {
      emit_(std::move(event));
    } else {
      loads_.push_back(event.load());
    }
  }
}

void HostRun::check_convergence() {
  if (load_meter_ && !load_meter_->has_begun()) {
    load_meter_->begin();
    *snapshots_.mutable_phases()->rbegin()->mutable_first() =
        take_snapshot(processes_, to_ns(*start_), *start_);
  }
  pace_meter_->add(gains_of(processes_, Clock::now()));
  std::optional<std::uint64_t> last_ns = all_reached_ns(processes_);
  if (change_meter_) {
    change_meter_->reached(last_ns);
  }
  const auto await = [&](const std::optional<std::uint64_t>& ns) {
    last_ns = last_ns && ns ? std::max(last_ns, ns) : std::nullopt;
  };
  for (const v1::Action& action : phase_->actions()) {
    if (const ActionKind::EndedNs ended_ns = ActionKind::all()[action.kind_case()]->ended_ns) {
      std::ranges::for_each(action.processes(),
                            [&](std::uint32_t index) { await(ended_ns(action, process_of(index))); });
    }
  }
  if (const std::int64_t least_ns = to_ns(*start_) + phase_->converged().least_ns(); change_meter_) {
    await(to_ns(Clock::now()) >= least_ns ? std::optional<std::uint64_t>(least_ns) : std::nullopt);
  }
  v1::Event event;
  if (last_ns && !matched_) {
    matched_ = true;
    event.set_matched_ns(static_cast<std::int64_t>(*last_ns));
    emit_(event);
  } else if (!last_ns && matched_ && change_meter_) {
    matched_ = false;
    event.mutable_unmatched();
    emit_(event);
  }
  if (matched_ && !settled_ && are_settled(processes_, !phase_->converged().lasting())) {
    settled_ = true;
    event.mutable_settled();
    emit_(event);
  }
}

void HostRun::beat() {
  v1::Event event;
  Beat now;
  v1::Progress& progress = *event.mutable_progress() = progress_of(processes_, now.at);
  progress.set_participants(static_cast<std::uint32_t>(places_.size()));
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
  sample.set_udp_drops(read_udp_counts().dropped - udp_before_.dropped);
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
  result.set_udp_drops(udp.dropped - udp_before_.dropped);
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

// The processes, the loop that looks after them, and the commands.
#include "agent/run/host_run.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <thread>

#include "agent/run/running_process.hpp"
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

constexpr std::uint32_t max_domain_participants = 100'000;
constexpr std::uint64_t wake_source = ~std::uint64_t{0};

/// One for each core, and one to take over. More at once would only drive each other out of the caches.
int max_loading() {
  static const int most = static_cast<int>(std::thread::hardware_concurrency()) + 1;
  return most;
}

const v1::Domain& domain_of(const v1::HostPlan& plan, const v1::Participant& participant) {
  const auto found = std::ranges::find(plan.domains(), participant.domain(), &v1::Domain::id);
  if (found == plan.domains().end() ||
      std::max(found->participants(), found->successors()) > max_domain_participants) {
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
    by_wire_ = by_wire_ || is_by_wire(program.configuration());
    if (testapps_.back()->app && !is_by_wire(program.configuration())) {
      throw bad_input("an app's completion can only be read from the wire");
    }
  }
  common_.set_interface(host.interface());
  *common_.mutable_conditions() = plan_.conditions();
  if (plan_.transport() == v1::TRANSPORT_SHM || by_wire_ ||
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
    capture_.emplace(folder_.path() / "capture.pcap");
    common_.set_logs_sockets(true);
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
    if (capture_) {
      launch.descriptors = {capture_->socket_log_fd()};
    }
    if (!secrets_.contains(planned.program())) {
      secrets_[planned.program()] = testapps_[planned.program()]->secrets();
    }
    RunningProcess& process =
        processes_.emplace_back(std::move(launch), planned, common_,
                                credentials == plan_.credentials().end() ? nullptr : &credentials->second,
                                secrets_[planned.program()], log_groups_);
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
  const Clock::duration period = phase_->converged().look_seldom()
                                     ? longest_look_period
                                     : std::clamp((now - awaited_from_) / looks_in_time_so_far,
                                                  shortest_look_period, longest_look_period);
  return std::min(next_beat, now + period);
}

bool HostRun::is_watching() const {
  return start_ && (!settled_ || change_meter_ || (by_wire_ && phase_->has_converged() && !timed_part_over_));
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
      if (pace_meter_ && !is_watching() && !timed_part_over_) {
        pace_meter_->add(gains_of(processes_, Clock::now()));  // Or its old gains would count as recent
      }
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
    // Only a busy machine gets this look, and what they sent meanwhile would be in the host's totals.
    std::ranges::for_each(processes_, &RunningProcess::suspend);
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

}  // namespace discobench

#include "agent/run/process_pool.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <algorithm>
#include <span>
#include <thread>

#include "common/text.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

constexpr std::uint32_t max_domain_participants = 100'000;

/// One for each core, and one to take over. More at once would only drive each other out of the caches.
int max_loading() {
  static const int most = static_cast<int>(std::thread::hardware_concurrency()) + 1;
  return most;
}

const v1::Domain& domain_of(const v1::HostPlan& plan, const v1::Participant& participant) {
  const auto found = std::ranges::find(plan.domains(), participant.domain(), &v1::Domain::id);
  if (found == plan.domains().end() ||
      std::max({found->participants(), found->successors(), found->launchers()}) > max_domain_participants) {
    throw bad_input(fmt::format("participant {} has no valid domain in the plan", participant.index()));
  }
  return *found;
}

bool may_share_memory(const v1::HostPlan& plan) {
  return plan.transport() == v1::TRANSPORT_SHM ||
         std::ranges::any_of(plan.programs(), [](const v1::Program& one) {
           return is_by_wire(one.configuration()) || one.configuration().has_ros() ||
                  one.configuration().tuning().transport() == v1::TRANSPORT_UDP4_PLUS_SHM;
         });
}

}  // namespace

ProcessPool::ProcessPool(const v1::HostPlan& plan, const Testapps& testapps, const v1::Host& host,
                         const std::filesystem::path& folder)
    : plan_(plan), folder_(folder), epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "make an epoll set")) {
  for (const v1::Program& program : plan.programs()) {
    const Testapp& testapp = *testapps_.emplace_back(&find_testapp(testapps, program.testapp()));
    if (testapp.app && !is_by_wire(program.configuration())) {
      throw bad_input("an app's completion can only be read from the wire");
    }
    secrets_.push_back(testapp.secrets());
  }
  common_.set_interface(host.interface());
  common_.set_slowdown(plan.slowdown());
  *common_.mutable_lab() = plan.lab();
  common_.set_address(plan.transport() == v1::TRANSPORT_UDP6 ? host.address6() : host.address4());
  if (const v1::Attachment& own = plan.attachment(); plan.has_attachment()) {
    common_.set_address(own.address());
    common_.set_interface(own.interface());
    common_.set_second_address(own.second_address());
    common_.set_second_interface(own.second_interface());
  }
  if (common_.address().empty()) {
    throw bad_input("the interface " + host.interface() + " has no address for this transport");
  }
  for (std::size_t place = 0; const v1::Process& process : plan.processes()) {
    if (process.participants().empty() || process.program() >= testapps_.size()) {
      throw bad_input("a process of the plan has no participant, or no program");
    }
    for (const v1::Participant& participant : process.participants()) {
      domain_of(plan, participant);
      places_[participant.index()] = place;
    }
    ++place;
  }
  if (plan.phases().empty()) {
    throw bad_input("the plan has no phase");
  }
  for (const v1::Action& action : plan.phases(0).actions()) {
    initial_.insert(action.processes().begin(), action.processes().end());
  }
  if (may_share_memory(plan)) {
    shared_files_.emplace();
  }
  if (plan.capture()) {
    capture_.emplace(folder_.path() / "capture.pcap");
    common_.set_logs_sockets(true);
  }
  spdlog::info("{}: preparing {}{}", printable(plan.label()), count_of(places_.size(), "participant"),
               testapps_.empty() ? "" : " of " + testapps_.front()->program.string());
}

ProcessPool::~ProcessPool() {
  signal_all();
}

void ProcessPool::load_more() {
  while (!all_ready() && std::ssize(processes_) < std::min(plan_.processes_size(), ready_ + max_loading())) {
    load_next();
  }
}

void ProcessPool::load_next() {
  const std::uint64_t place = processes_.size();
  const v1::Process& planned = plan_.processes(static_cast<int>(place));
  const v1::Participant& first = planned.participants(0);
  *common_.mutable_configuration() = plan_.programs(static_cast<int>(planned.program())).configuration();
  *common_.mutable_domain() = domain_of(plan_, first);
  common_.clear_second_domain();
  if (const v1::Participant& last = *planned.participants().rbegin(); last.domain() != first.domain()) {
    *common_.mutable_second_domain() = domain_of(plan_, last);
  }
  const auto credentials = plan_.credentials().find(first.index());
  Launch launch =
      testapps_[planned.program()]->launch("run", folder_.path() / std::to_string(original_of(first)));
  launch.first_to_be_killed = true;
  launch.niceness = static_cast<int>(std::min(plan_.niceness(), max_niceness));
  if (capture_) {
    launch.descriptors = {capture_->socket_log_fd()};
  }
  RunningProcess& process =
      processes_.emplace_back(std::move(launch), planned, common_,
                              credentials == plan_.credentials().end() ? nullptr : &credentials->second,
                              secrets_[planned.program()], log_groups_);
  if (planned.has_predecessor()) {
    process.succeed(at(planned.predecessor()));
  }
  process.due = is_initial(first.index());
  for (std::uint64_t source = 2 * place; const int fd : {process.control_fd(), process.output_fd()}) {
    epoll_event interest{.events = EPOLLIN, .data = {.u64 = source++}};
    checked(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &interest), "watch a descriptor");
  }
}

std::vector<v1::Crash> ProcessPool::attend() {
  std::vector<v1::Crash> crashes;
  std::array<epoll_event, 64> events{};
  const int count = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), 0);
  for (const epoll_event& event : std::span(events.data(), std::max(count, 0))) {
    RunningProcess& process = processes_[event.data.u64 / 2];
    if (event.data.u64 % 2 == 1) {
      process.read_output();
    } else if (process.has_ended()) {
      continue;
    } else if (const auto ready = process.receive()) {
      first_ready_ = ready_++ == 0 ? *ready : first_ready_;
      participants_ready_ += static_cast<std::uint32_t>(process.members.size());
    } else if (std::optional<v1::Crash> crash = process.reap()) {
      crashes.push_back(*std::move(crash));
    }
  }
  return crashes;
}

RunningProcess* ProcessPool::find(std::uint32_t participant) {
  const auto place = places_.find(participant);
  return place == places_.end() || place->second >= processes_.size() ? nullptr : &processes_[place->second];
}

RunningProcess& ProcessPool::at(std::uint32_t participant) {
  RunningProcess* process = find(participant);
  if (process == nullptr) {
    throw bad_input(fmt::format("a phase names participant {}, which is not on this host", participant));
  }
  return *process;
}

void ProcessPool::remove(RunningProcess& process) {
  process.removed = true;
  note_shared_files(process);
}

void ProcessPool::note_shared_files(const RunningProcess& process) {
  for (const Gauge& gauge : process.gauges) {
    if (shared_files_ && !process.has_ended()) {
      shared_files_->note(gauge.counters.pid);
    }
  }
}

void ProcessPool::note_ports() {
  if (plan_.tells_ports()) {
    const PortTable table;
    for (RunningProcess& process : processes_) {
      std::ranges::for_each(process.gauges, [&](Gauge& gauge) { gauge.note_ports(table); });
    }
  }
}

/// All first: each then waits for only its own end.
void ProcessPool::signal_all() {
  for (const RunningProcess& process : processes_) {
    note_shared_files(process);
    process.signal_kill();
  }
}

void ProcessPool::suspend_all() {
  std::ranges::for_each(processes_, &RunningProcess::suspend);
  if (capture_) {
    capture_->mark_end();
  }
}

void ProcessPool::end_all() {
  signal_all();
  if (capture_) {
    capture_->mark_end();
  }
  std::ranges::for_each(processes_, &RunningProcess::await_end);
}

void ProcessPool::clear(const std::function<void(std::string)>& deliver) {
  processes_.clear();
  if (capture_) {
    capture_->deliver(deliver);
    capture_.reset();
  }
  shared_files_.reset();
}

}  // namespace discobench

#include "agent/run.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <set>

#include "common/log.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto heartbeat_period = 500ms;
// Participants time themselves, so this delays only the end of a run.
constexpr auto milestone_period = 40ms;
// Each look takes a core from a sample that is being timed.
constexpr auto exchange_period = 250ms;
// More at once would load no faster, and would keep the agent from its heartbeat.
constexpr int max_loading = 16;
constexpr std::size_t max_stragglers = 5;
constexpr std::uint32_t max_domain_participants = 100'000;
constexpr std::uint64_t wake_source = ~std::uint64_t{0};

const v1::Domain& domain_of(const v1::HostPlan& plan, const v1::Participant& participant) {
  const auto found = std::ranges::find(plan.domains(), participant.domain(), &v1::Domain::id);
  if (found == plan.domains().end() || found->participants() > max_domain_participants) {
    throw bad_input(fmt::format("participant {} has no valid domain in the plan", participant.index()));
  }
  return *found;
}

void watch(const Descriptor& epoll, int fd, std::uint64_t source) {
  epoll_event interest{.events = EPOLLIN, .data = {.u64 = source}};
  checked(epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &interest), "watch a descriptor");
}

void add_buffer(const SocketBuffer& buffer, std::optional<std::uint64_t>& asked,
                std::optional<std::uint64_t>& granted) {
  if (buffer.asked != 0) {
    asked = std::max(asked.value_or(0), buffer.asked.load());
  }
  if (buffer.granted != 0) {
    granted = std::min(granted.value_or(buffer.granted), buffer.granted.load());
  }
}

void add_buffers(const std::deque<ParticipantProcess>& processes, v1::HostResult& result) {
  std::array<std::optional<std::uint64_t>, 4> sizes;
  for (const ParticipantProcess& process : processes) {
    add_buffer(process.counters().receive_buffer, sizes[0], sizes[1]);
    add_buffer(process.counters().send_buffer, sizes[2], sizes[3]);
  }
  constexpr std::array setters{
      &v1::HostResult::set_receive_buffer_asked_bytes, &v1::HostResult::set_receive_buffer_granted_bytes,
      &v1::HostResult::set_send_buffer_asked_bytes, &v1::HostResult::set_send_buffer_granted_bytes};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (const auto size = sizes[i]) {
      (result.*setters[i])(*size);
    }
  }
}

}  // namespace

HostRun::HostRun(v1::HostPlan plan, const Testapps& testapps, const v1::Host& host,
                 const std::filesystem::path& folder, Emit emit)
    : plan_(std::move(plan)),
      testapp_(find_testapp(testapps, plan_.testapp())),
      emit_(std::move(emit)),
      folder_(folder),
      epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "make an epoll set")) {
  *common_.mutable_configuration() = plan_.configuration();
  common_.set_interface(host.interface());
  *common_.mutable_conditions() = plan_.conditions();
  if (plan_.transport() == v1::TRANSPORT_SHM) {
    shared_files_.emplace();
  }
  common_.set_address(plan_.transport() == v1::TRANSPORT_UDP6 ? host.address6() : host.address4());
  if (common_.address().empty()) {
    throw bad_input("the interface " + host.interface() + " has no address for this transport");
  }
  for (const v1::Participant& participant : plan_.participants()) {
    domain_of(plan_, participant);
  }
  spdlog::info("{}: preparing {} of {}", printable(plan_.label()),
               count_of(plan_.participants_size(), "participant"), testapp_.program.string());
}

HostRun::~HostRun() {
  signal_all();
}

/// All first: each then waits for only its own end.
void HostRun::signal_all() {
  for (const ParticipantProcess& process : processes_) {
    if (shared_files_) {
      shared_files_->note(process.counters().pid);
    }
    process.signal_kill();
  }
}

void HostRun::launch_some() {
  while (!stopped_ && std::ssize(processes_) < std::min(plan_.participants_size(), ready_ + max_loading)) {
    const std::uint64_t place = processes_.size();
    const v1::Participant& participant = plan_.participants(static_cast<int>(place));
    *common_.mutable_participant() = participant;
    *common_.mutable_domain() = domain_of(plan_, participant);
    const auto credentials = plan_.credentials().find(participant.index());
    const ParticipantProcess& process = processes_.emplace_back(
        testapp_, common_, credentials == plan_.credentials().end() ? nullptr : &credentials->second,
        folder_.path() / std::to_string(participant.index()));
    watch(epoll_, process.control_fd(), 2 * place);
    watch(epoll_, process.output_fd(), (2 * place) + 1);
  }
  if (!all_ready_ && ready_ >= plan_.participants_size()) {
    all_ready_ = true;
    v1::Event event;
    *event.mutable_ready() = first_ready_;
    emit_(std::move(event));
  }
}

void HostRun::attend(std::uint64_t source) {
  ParticipantProcess& process = processes_[source / 2];
  if (source % 2 == 1) {
    process.read_output();
  } else if (process.control_fd() < 0) {
    return;  // Reaped already
  } else if (const auto ready = process.receive()) {
    first_ready_ = ready_++ == 0 ? *ready : first_ready_;
  } else {
    v1::Event event;
    *event.mutable_crash() = process.reap();
    emit_(std::move(event));
  }
}

Clock::time_point HostRun::next_duty() const {
  const auto next_beat = last_beat_.at + heartbeat_period;
  if (!start_ || settled_) {
    return next_beat;
  }
  const auto period = plan_.configuration().has_exchange() ? exchange_period : milestone_period;
  return std::min(next_beat, ticks_at_start_ ? Clock::now() + period : *start_);
}

void HostRun::work_until(int wake_fd) {
  if (std::exchange(wake_fd_, wake_fd) != wake_fd) {
    watch(epoll_, wake_fd, wake_source);
  }
  for (bool woken = false; !woken;) {
    launch_some();
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(next_duty() - Clock::now());
    std::array<epoll_event, 64> events{};
    const int count = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()),
                                 static_cast<int>(std::max(patience, 0ms).count()));
    for (const epoll_event& event : std::span(events.data(), std::max(count, 0))) {
      if (event.data.u64 == wake_source) {
        woken = true;
      } else {
        attend(event.data.u64);
      }
    }
    if (start_ && !settled_ && Clock::now() >= *start_) {
      check_milestones();
    }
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
  } else if (command.has_start() && all_ready_ && !start_) {
    start_ = from_ns(command.start().at_ns());
    for (ParticipantProcess& process : processes_) {
      process.start(command.start());
    }
  } else if (command.has_cut() && start_) {
    for (ParticipantProcess& process : processes_) {
      if (!plan_.configuration().has_exchange()) {  // Whose totals go on until the hold
        process.cut(command.cut().at_ns());
      }
    }
  } else if (command.has_hold()) {
    report();
  } else if (command.has_stop()) {
    stop();
  } else {
    throw bad_input("a command came out of turn, or is unknown to this agent");
  }
}

void HostRun::check_milestones() {
  if (!ticks_at_start_) {
    ticks_at_start_ = read_cpu_ticks();
  }
  bool all_matched = true;
  bool all_settled = true;
  std::uint64_t last_ns = 0;
  for (const ParticipantProcess& process : processes_) {
    const Counters& counters = process.counters();
    const std::uint64_t complete_ns = counters.complete_ns;
    last_ns = std::max(last_ns, complete_ns);
    all_matched = all_matched && (complete_ns != 0 || matches_expected(process.participant()) == 0);
    const bool knows_all =
        counters.peers_found_ns != 0 && (counters.authenticated_ns != 0 || !plan_.configuration().secure());
    all_settled =
        all_settled && counters.enabled_ns != 0 && (knows_all || process.participant().peers_expected() == 0);
    all_settled = all_settled && (!plan_.configuration().has_exchange() ||
                                  exchange_finished(counters, process.participant()));
  }
  v1::Event event;
  if (all_matched && !matched_) {
    matched_ = true;
    if (last_ns != 0) {
      busy_while_timed_ = busy_percent(*ticks_at_start_, read_cpu_ticks());
    }
    event.set_matched_ns(static_cast<std::int64_t>(last_ns));
    emit_(event);
  }
  if (matched_ && all_settled) {
    if (plan_.configuration().has_exchange()) {
      busy_while_timed_ = busy_percent(*ticks_at_start_, read_cpu_ticks());
    }
    settled_ = true;
    event.mutable_settled();
    emit_(event);
  }
}

void HostRun::beat() {
  v1::Event event;
  v1::Progress& progress = *event.mutable_progress();
  progress.set_participants(plan_.participants_size());
  progress.set_ready(ready_);
  Beat now;
  std::vector<v1::Progress::Straggler> stragglers;
  for (const ParticipantProcess& process : processes_) {
    const Counters& counters = process.counters();
    const std::uint32_t expected = matches_expected(process.participant());
    progress.set_matches(progress.matches() + counters.matches);
    progress.set_matches_expected(progress.matches_expected() + expected);
    progress.set_samples_sent(progress.samples_sent() + counters.sender.sent);
    progress.set_samples_received(progress.samples_received() + counters.receiver.received);
    now.bytes_sent += counters.traffic.all_bytes_sent();
    now.bytes_received += counters.traffic.bytes_received;
    if (!start_) {
      continue;
    }
    const bool started = counters.started_ns != 0;
    const Seconds delay =
        (started ? from_ns(static_cast<std::int64_t>(counters.started_ns)) : now.at) - *start_;
    progress.set_started(progress.started() + (started ? 1 : 0));
    progress.set_start_delay_s(std::max(progress.start_delay_s(), delay.count()));
    if (counters.complete_ns == 0 && expected > 0) {
      v1::Progress::Straggler& straggler = stragglers.emplace_back();
      straggler.set_index(process.participant().index());
      straggler.set_matches(static_cast<std::uint32_t>(counters.matches));
      straggler.set_matches_expected(expected);
    } else if (started && !process.participant().server()) {
      progress.set_complete(progress.complete() + 1);
    }
  }
  std::ranges::sort(stragglers, {},
                    [](const auto& one) { return std::int64_t{one.matches()} - one.matches_expected(); });
  stragglers.resize(std::min(stragglers.size(), max_stragglers));
  progress.mutable_stragglers()->Assign(stragglers.begin(), stragglers.end());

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

void HostRun::report() {
  if (ticks_at_start_ && !matched_) {
    busy_while_timed_ = busy_percent(*ticks_at_start_, read_cpu_ticks());
  }
  settled_ = true;
  beat();
  v1::Event event;
  v1::Report& report = *event.mutable_report();
  std::set<std::uint64_t> heard;
  std::uint64_t key_agreements = 0;
  for (const ParticipantProcess& process : processes_) {
    v1::ParticipantResult& result = *report.add_participants() = process.result(start_ ? to_ns(*start_) : 0);
    if (plan_.configuration().has_exchange()) {
      read_exchange(process.counters(), process.participant(), plan_.configuration().exchange(), result);
    }
    report.set_totals_overrun_s(
        std::max(report.totals_overrun_s(), static_cast<double>(process.totals_overrun_ns()) / 1e9));
    heard.insert(process.heard().begin(), process.heard().end());
    for (const Counter& name : process.counters().spoken) {
      if (name != 0) {
        report.add_spoken(name);
      }
    }
    key_agreements |= process.counters().key_agreements;
  }
  heard.erase(0);
  report.mutable_heard()->Assign(heard.begin(), heard.end());
  for (const v1::KeyAgreement agreement : {v1::KEY_AGREEMENT_DH, v1::KEY_AGREEMENT_ECDH}) {
    if ((key_agreements >> agreement & 1U) != 0) {
      report.add_key_agreements(agreement);
    }
  }
  emit_(std::move(event));
}

void HostRun::end_all() {
  stopped_ = true;
  settled_ = true;
  signal_all();
  for (ParticipantProcess& process : processes_) {
    process.await_end();
  }
}

void HostRun::stop() {
  end_all();
  v1::Event event;
  v1::HostResult& result = *event.mutable_stopped();
  for (const ParticipantProcess& process : processes_) {
    const Totals totals = totals_now(process.counters(), 0);
    result.set_tap_packets_sent(result.tap_packets_sent() + totals.packets_sent);
    result.set_tap_packets_received(result.tap_packets_received() + totals.packets_received);
    result.set_tap_bytes_sent(result.tap_bytes_sent() + totals.bytes_sent);
    result.set_tap_bytes_received(result.tap_bytes_received() + totals.bytes_received);
  }
  add_buffers(processes_, result);
  const UdpCounts udp = read_udp_counts();
  result.set_udp_packets_sent(udp.sent - udp_before_.sent);
  result.set_udp_packets_received(udp.received - udp_before_.received);
  result.set_udp_drops(udp.dropped - udp_before_.dropped);
  result.set_oom_kills(read_oom_kills() - oom_kills_before_);
  if (busy_while_timed_) {
    result.set_cpu_busy_percent(*busy_while_timed_);
  }
  processes_.clear();
  shared_files_.reset();
  last_beat_ = {};
  spdlog::info("{}: stopped", printable(plan_.label()));
  emit_(std::move(event));
}

}  // namespace discobench

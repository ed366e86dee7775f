#include "manager/lab/model/lockstep.hpp"

#include <fmt/format.h>

#include <sstream>

#include "common/program/machine.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Deadlines that lie so close together are met at once.
constexpr std::int64_t least_step_ns = 100'000;
/// For a thread that stops without a word.
constexpr Clock::duration look_period = 500us;
constexpr Clock::duration longest_look_period = 8ms;  // Each look preempts a thread
/// While the clock follows the real one, or waits for the manager.
constexpr Clock::duration idle_period = 1ms;

}  // namespace

std::int64_t next_instant_ns(std::int64_t now_ns, bool wants_a_slice, std::int64_t deadline_ns,
                             std::int64_t until_ns) {
  return std::min(until_ns,
                  wants_a_slice ? now_ns + lab::slice_ns : std::max(deadline_ns, now_ns + least_step_ns));
}

bool awaits_tcp_timer(const std::string& connections) {
  return std::ranges::any_of(split(connections, '\n'), [](const std::string& line) {
    constexpr int timer_column = 6;
    std::istringstream columns(line);
    std::string timer;
    for (int column = 0; column < timer_column; ++column) {
      columns >> timer;
    }
    return timer.starts_with("01:") || timer.starts_with("04:");  // To repeat, or to probe a closed window
  });
}

Lockstep::Lockstep(lab::Page& page, v1::LabModel model, std::vector<pid_t> agents)
    : page_(page), model_(std::move(model)), agents_(agents), threads_(page, std::move(agents)) {
  const std::vector<std::uint32_t> allowed = read_cpu_ticks().cores;
  auto next_core = static_cast<std::size_t>(sched_getcpu());  // Labs side by side begin at different ones
  for (std::uint32_t place = 0; const v1::LabModel::Host& host : model_.hosts()) {
    // Threads that meet on more cores than their host has would pay for locks and wake-ups that it never has.
    for (int core = 0; core < host.cores(); ++core) {
      CPU_SET(allowed[next_core++ % allowed.size()], &page_.host(place).real_cores);
    }
    page_.host(place).cores = host.cores();
    page_.host(place++).core_speed = host.core_speed();
  }
  page_.now_ns = to_ns(moved_);
  page_.wall_offset_ns =
      nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count() - page_.now_ns;
  page_.has_clock = true;
}

void Lockstep::meter() {
  speed_.attend();
  metered_ = paced_ = moved_ = Clock::now();
  metered_ns_ = page_.now_ns;
  page_.is_metered = true;
  move_to(metered_ns_);
}

v1::ModelReport Lockstep::lift() {
  move_to(page_.now_ns);
  page_.is_metered = false;
  report_.set_span_s(Seconds(nanoseconds(page_.now_ns - metered_ns_)).count());
  report_.set_real_span_s(Seconds(Clock::now() - metered_).count());
  report_.set_machine_speed(speed_.read());
  for (std::uint32_t host = 0; host < agents_.size(); ++host) {
    report_.add_hosts()->set_cpu_s(Seconds(nanoseconds(page_.host(host).used_ns)).count());
  }
  return std::exchange(report_, {});
}

void Lockstep::move_to(std::int64_t ns) {
  moved_ = Clock::now();
  if (model_.logs_steps() && page_.is_metered) {
    report_.add_step_wall_ns(nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
    report_.add_step_model_ns(ns + page_.wall_offset_ns);
  }
  page_.now_ns = ns;
  threads_.wake_parked();
  threads_.wake_due();
}

void Lockstep::follow_real_time() {
  threads_.adopt_newcomers();
  move_to(page_.now_ns + nanoseconds(Clock::now() - moved_).count());
}

// The kernel's timers are real. While a connection waits for one, the clock keeps to their stretched pace.
double Lockstep::pace(LabNetwork* network) {
  constexpr Clock::duration tcp_look_period = 20ms;
  if (network == nullptr || !network->stated().tcp()) {
    return model_.least_slowdown();
  }
  tcp_may_wait_ = network->may_have_lost() || tcp_may_wait_;
  if (tcp_may_wait_ && (!tcp_waits_ || Clock::now() - tcp_read_ > tcp_look_period)) {
    tcp_read_ = Clock::now();
    tcp_may_wait_ = tcp_waits_ = std::ranges::any_of(agents_, [](pid_t agent) {
      return awaits_tcp_timer(read_if_present(fmt::format("/proc/{}/net/tcp", agent)));
    });
  }
  return std::max(model_.least_slowdown(), tcp_waits_ ? std::max(1.0, network->stated().tcp_slowdown()) : 0);
}

std::optional<Clock::duration> Lockstep::try_step(LabNetwork* network) {
  const std::int64_t now_ns = page_.now_ns;
  const auto waits_for_manager = [&] { return page_.errands > 0 || page_.until_ns <= now_ns; };
  if (network != nullptr) {
    network->advance(from_ns(now_ns));
  }
  const bool has_stirred = std::exchange(stops_seen_, page_.stops.load()) != stops_seen_;
  if (waits_for_manager()) {
    return idle_period;
  }
  if (page_.running > 0 && has_stirred) {
    return std::clamp(Clock::now() - moved_, look_period, longest_look_period);
  }
  const std::uint32_t stops = page_.stops;
  if (!threads_.are_still(Clock::now() - moved_)) {
    ++false_alarms_;
    return page_.stops == stops ? look_period : Clock::duration();
  }
  if (network != nullptr && network->advance(from_ns(now_ns))) {
    return Clock::duration();
  }
  if (waits_for_manager()) {
    return idle_period;
  }
  const std::int64_t deadline_ns = std::min(
      threads_.next_deadline_ns(), network != nullptr ? to_ns(network->next_event()) : lab::never_ns);
  std::int64_t next_ns = next_instant_ns(now_ns, threads_.want_a_slice(), deadline_ns, page_.until_ns);
  const Clock::time_point real_now = Clock::now();
  Clock::time_point due = real_now;
  if (const double factor = pace(network); factor > 0) {
    next_ns = std::min(next_ns, now_ns + lab::slice_ns);
    due = paced_ + to_duration(factor * Seconds(nanoseconds(next_ns - now_ns)).count());
    if (due > real_now) {
      return std::min(due - real_now, idle_period);
    }
  }
  paced_ = std::max(due, real_now - idle_period);
  speed_.attend();
  false_alarms_ = 0;
  move_to(next_ns);
  return std::nullopt;
}

void Lockstep::go_on(std::unique_lock<std::mutex>& lock, std::optional<LabNetwork>& network) {
  constexpr Clock::duration nap = 30us;
  ++page_.keeper_rounds;
  if (network && network->stated().tcp()) {
    threads_.expect_streams();
  }
  std::optional<Clock::duration> patience = idle_period;
  if (page_.is_metered) {
    patience = try_step(network ? &*network : nullptr);
  } else {
    follow_real_time();
    if (network) {
      network->advance(from_ns(page_.now_ns));
    }
  }
  // Where threads wake each other, none is running for a moment again and again. Each look costs them a core.
  const bool naps = false_alarms_ > 2;
  const Clock::duration span =
      naps ? std::min(look_period, nap * false_alarms_) : patience.value_or(Clock::duration());
  const bool listens = page_.is_metered && !naps;
  lock.unlock();
  if (const timespec time{0, nanoseconds(span).count()}; span > Clock::duration() && listens) {
    page_.keeper_listens = true;
    if (const std::uint32_t stops = page_.stops; stops == stops_seen_ || page_.running > 0) {
      lab::wait_on(page_.stops, stops, &time);
    }
    page_.keeper_listens = false;
  } else if (span > Clock::duration()) {
    nanosleep(&time, nullptr);
  }
  lock.lock();
}

}  // namespace discobench

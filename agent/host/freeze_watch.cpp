#include "agent/host/freeze_watch.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "common/file.hpp"
#include "common/program/machine.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

constexpr auto look_period = 100ms;
/// Timers and hypervisors are never exact.
constexpr auto shortest_freeze = 100ms;

/// For how long this thread has wanted a core and had none.
double waiting_seconds() {
  // "time running, time waiting, turns"
  const std::vector<std::string> times = split(read_if_present("/proc/thread-self/schedstat"), ' ');
  return times.size() < 2 ? 0 : static_cast<double>(number_after(times[1], "").value_or(0)) / 1e9;
}

}  // namespace

void FreezeWatch::woke(Clock::time_point due) {
  const auto now = Clock::now();
  if (now - read_ < look_period) {
    return;
  }
  // Looking for a quota takes a dozen files, which would double the agent's CPU time.
  if (quota_ || now - due >= shortest_freeze) {
    quota_ = cpu_quota();
  }
  const double before =
      std::exchange(held_back_s_, waiting_seconds() + quota_.value_or(CpuQuota{}).throttled_s);
  if (const auto removed = due + to_duration(held_back_s_ - before); now - removed >= shortest_freeze) {
    over_.push_back({0, removed, now});
  }
  read_ = now;
  look_at_children();
}

void FreezeWatch::look_at_children() {
  const auto now = Clock::now();
  // The kernel keeps a child's last change, so a stop that began and ended between two looks shows too.
  for (siginfo_t change{};
       waitid(P_ALL, 0, &change, WSTOPPED | WCONTINUED | WNOHANG) == 0 && change.si_pid != 0; change = {}) {
    stopped_.try_emplace(change.si_pid, looked_);
    if (change.si_code == CLD_CONTINUED) {
      over_.push_back({change.si_pid, stopped_.extract(change.si_pid).mapped(), now});
    }
  }
  looked_ = now;
}

std::vector<FreezeWatch::Freeze> FreezeWatch::since(Clock::time_point instant) const {
  std::vector<Freeze> freezes = over_;
  for (const auto& [child, from] : stopped_) {
    freezes.push_back({child, from, Clock::now()});
  }
  std::erase_if(freezes, [&](const Freeze& freeze) { return freeze.to <= instant; });
  for (Freeze& freeze : freezes) {
    freeze.from = std::max(freeze.from, instant);
  }
  return freezes;
}

}  // namespace discobench

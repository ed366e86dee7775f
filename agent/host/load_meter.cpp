#include "agent/host/load_meter.hpp"

#include <unistd.h>
#include <algorithm>
#include <ctime>

namespace discobench {
namespace {

double own_seconds(std::uint64_t participants_cpu_ns) {
  return (static_cast<double>(participants_cpu_ns) / 1e9) +
         (static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

double throttled_seconds() {
  return cpu_quota().value_or(CpuQuota{}).throttled_s;
}

double seconds_between(std::uint64_t from_ticks, std::uint64_t to_ticks) {
  return (static_cast<double>(to_ticks) - static_cast<double>(from_ticks)) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

LoadMeter::LoadMeter(std::uint64_t participants_cpu_ns, Clock::duration least_span)
    : least_span_(least_span), own_s_(own_seconds(participants_cpu_ns)), throttled_s_(throttled_seconds()) {}

void LoadMeter::begin() {
  ticks_ = read_cpu_ticks();
  began_ = Clock::now();
}

v1::Load LoadMeter::read(std::uint64_t participants_cpu_ns) const {
  const CpuTicks now = read_cpu_ticks();
  v1::Load load;
  load.set_span_s(Seconds(Clock::now() - *began_).count());
  load.mutable_cores()->Assign(now.cores.begin(), now.cores.end());
  // The kernel times idleness, but only samples what a busy core does.
  const double capacity = load.span_s() * load.cores_size();
  load.set_busy_s(
      std::clamp(capacity - seconds_between(ticks_.all - ticks_.busy, now.all - now.busy), 0.0, capacity));
  load.set_interrupts_s(seconds_between(ticks_.interrupts, now.interrupts));
  load.set_own_s(own_seconds(participants_cpu_ns) - own_s_);
  load.set_throttled_s(throttled_seconds() - throttled_s_);
  return load;
}

}  // namespace discobench

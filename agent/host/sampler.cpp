#include "agent/host/sampler.hpp"
#include <unistd.h>
#include <algorithm>
#include <ctime>
#include "common/file.hpp"
#include "common/program/machine.hpp"
#include "common/text.hpp"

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

/// Datagrams that lack a fragment. The kernel calls one failed only after half a minute or more, which may be
/// in a later run, so those that it still waits for count too.
std::uint64_t unassembled(const std::string& counters) {
  const std::string waiting = read_if_present("/proc/net/sockstat") + read_if_present("/proc/net/sockstat6");
  return number_after(counters, "IpReasmFails").value_or(0) +
         number_after(counters, "Ip6ReasmFails").value_or(0) +
         number_after(waiting, "FRAG: inuse").value_or(0) + number_after(waiting, "FRAG6: inuse").value_or(0);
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

UdpCounts read_udp_counts() {
  // IPv4 has a line of names and a line of numbers. This gives them IPv6's form, a pair on each line.
  std::string pairs = read_if_present("/proc/net/snmp6");
  std::vector<std::string> names;
  for (const std::string& line : split(read_if_present("/proc/net/snmp"), '\n')) {
    if (line.starts_with("Ip: ") || line.starts_with("Udp: ")) {
      const std::vector<std::string> words = split(line, ' ');
      const bool has_numbers = !names.empty() && names[0] == words[0];
      for (std::size_t i = 1; has_numbers && i < std::min(names.size(), words.size()); ++i) {
        pairs += line.substr(0, line.find(':')) + names[i] + " " + words[i] + "\n";
      }
      names = words;
    }
  }
  const auto both = [&](const std::string& name) {
    return number_after(pairs, "Udp" + name).value_or(0) + number_after(pairs, "Udp6" + name).value_or(0);
  };
  // InErrors includes the overflows of receive buffers.
  return {both("OutDatagrams"), both("InDatagrams"),
          both("InErrors") + both("SndbufErrors") + unassembled(pairs)};
}

std::uint64_t read_memory_used() {
  const std::string meminfo = read_if_present("/proc/meminfo");
  return 1024 * (number_after(meminfo, "MemTotal:").value_or(0) -
                 number_after(meminfo, "MemAvailable:").value_or(0));
}

std::uint64_t read_oom_kills() {
  return number_after(read_if_present("/proc/vmstat"), "oom_kill ").value_or(0);
}

}  // namespace discobench

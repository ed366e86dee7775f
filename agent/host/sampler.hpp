// What changes on the agent's host, as the kernel counts it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace discobench {

/// Clock ticks of the cores that this process may run on.
struct CpuTicks {
  std::uint64_t busy = 0;
  std::uint64_t all = 0;
  std::uint64_t interrupts = 0;  // Part of `busy`
  std::vector<std::uint32_t> cores;
};

/// IPv4 and IPv6 together, in this network namespace.
struct UdpCounts {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t dropped = 0;
};

CpuTicks read_cpu_ticks();
/// Nothing if not one tick has passed.
std::optional<double> busy_percent(const CpuTicks& from, const CpuTicks& to);
UdpCounts read_udp_counts();
std::uint64_t read_memory_used();
/// How many processes the kernel has killed for lack of memory since it started.
std::uint64_t read_oom_kills();

}  // namespace discobench

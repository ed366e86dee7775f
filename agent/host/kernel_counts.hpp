// What changes on the agent's host, as the kernel counts it.
#pragma once

#include <cstdint>

namespace discobench {

/// IPv4 and IPv6 together, in this network namespace.
struct UdpCounts {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t dropped = 0;
  std::uint64_t dropped_for_memory = 0;  // Past net.ipv4.udp_mem, which is the whole machine's

  /// A datagram whose last fragment is on its way counts as dropped for that moment, so the count can fall.
  [[nodiscard]] std::uint64_t dropped_since(const UdpCounts& before) const {
    return dropped > before.dropped ? dropped - before.dropped : 0;
  }
};

UdpCounts read_udp_counts();
std::uint64_t read_memory_used();
/// How many processes the kernel has killed for lack of memory since it started.
std::uint64_t read_oom_kills();

}  // namespace discobench

// What changes on the agent's host, as the kernel counts it.
#pragma once

#include <sys/types.h>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>
#include "common/program/machine.hpp"
#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// IPv4 and IPv6 together, in this network namespace.
struct UdpCounts {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t dropped = 0;

  /// A datagram whose last fragment is on its way counts as dropped for that moment, so the count can fall.
  [[nodiscard]] std::uint64_t dropped_since(const UdpCounts& before) const {
    return dropped > before.dropped ? dropped - before.dropped : 0;
  }
};

UdpCounts read_udp_counts();
std::uint64_t read_memory_used();
/// How many processes the kernel has killed for lack of memory since it started.
std::uint64_t read_oom_kills();

// How busy the host's cores are while participants are timed, and with whose work.

/// The kernel counts idle time in steps of 10 ms, so a shorter span would say little.
inline constexpr std::chrono::milliseconds shortest_load_span{250};

/// `participants_cpu_ns` is the CPU time that the agent's participants have used in their lives.
class LoadMeter {
 public:
  /// Made ahead of the start, while the participants are still: a quota may hold the agent back at the start.
  explicit LoadMeter(std::uint64_t participants_cpu_ns, Clock::duration least_span = shortest_load_span);

  void begin();
  [[nodiscard]] bool has_begun() const { return began_.has_value(); }
  /// Once it has begun.
  [[nodiscard]] Clock::time_point earliest_end() const { return *began_ + least_span_; }
  [[nodiscard]] v1::Load read(std::uint64_t participants_cpu_ns) const;

 private:
  Clock::duration least_span_;
  double own_s_;
  double throttled_s_;
  std::optional<Clock::time_point> began_;
  CpuTicks ticks_;
};

// Notices processes that stand still: participants that a signal stops, and the agent itself, as when its
// control group is frozen or its virtual machine is paused.

class FreezeWatch {
 public:
  struct Freeze {
    pid_t child = 0;  // 0 for the agent
    Clock::time_point from;
    Clock::time_point to;
  };

  /// After each wait of the agent's, with the time at which that should have ended at the latest.
  void woke(Clock::time_point due);
  /// Takes in what has happened to the children so far.
  void look_at_children();
  /// Those that were not over at this instant. A child's ends are known to within the time between two waits.
  [[nodiscard]] std::vector<Freeze> since(Clock::time_point instant) const;

 private:
  Clock::time_point looked_ = Clock::now();
  Clock::time_point read_;
  std::optional<CpuQuota> quota_ = cpu_quota();
  double held_back_s_ = 0;  // When it was last read
  std::map<pid_t, Clock::time_point> stopped_;
  std::vector<Freeze> over_;
};

}  // namespace discobench

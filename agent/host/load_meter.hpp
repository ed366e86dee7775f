// How busy the host's cores are while participants are timed, and with whose work.
#pragma once

#include <optional>

#include "common/program/machine.hpp"
#include "common/units.hpp"
#include "proto/agent.pb.h"

namespace discobench {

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

}  // namespace discobench

// The load of a host's cores while one phase is timed.
#pragma once

#include <deque>
#include <optional>

#include "agent/host/load_meter.hpp"
#include "agent/run/sampler.hpp"

namespace discobench {

/// A short phase is over before the kernel's counts say anything, so this can outlast it.
class PhaseLoad {
 public:
  /// Make it while the participants are still, if they are: see LoadMeter.
  PhaseLoad(std::uint32_t phase, const Sampler& sampler);

  void begin() { meter_.begin(); }
  /// By the wire, the end of a phase is known only after a quiet time, which must not water its load down.
  /// So each look leaves a reading, and `end` picks the one that follows that instant.
  void leave_reading();
  void end(Clock::time_point at);

  /// When `read` will have it; never, until the phase has ended.
  [[nodiscard]] Clock::time_point due() const;
  [[nodiscard]] bool is_pending() const { return meter_.has_begun() && !load_; }
  /// Takes the reading if it is due.
  void attend();
  [[nodiscard]] const std::optional<v1::Load>& read() const { return load_; }

 private:
  [[nodiscard]] v1::Load read_now() const;

  std::uint32_t phase_;
  const Sampler& sampler_;
  LoadMeter meter_;
  std::deque<std::pair<Clock::time_point, v1::Load>> trail_;
  bool ended_ = false;
  std::optional<v1::Load> load_;
};

}  // namespace discobench

#include "agent/run/phase_load.hpp"

#include <algorithm>

namespace discobench {

PhaseLoad::PhaseLoad(std::uint32_t phase, const Sampler& sampler)
    : phase_(phase), sampler_(sampler), meter_(sampler.cpu_ns()) {}

v1::Load PhaseLoad::read_now() const {
  v1::Load load = meter_.read(sampler_.cpu_ns());
  load.set_phase(phase_);
  return load;
}

void PhaseLoad::leave_reading() {
  constexpr std::size_t longest_trail = 4096;
  if (!ended_ && is_pending() && Clock::now() >= meter_.earliest_end()) {
    if (trail_.size() == longest_trail) {
      trail_.pop_front();
    }
    trail_.emplace_back(Clock::now(), read_now());
  }
}

void PhaseLoad::end(Clock::time_point at) {
  ended_ = true;
  const auto next = std::ranges::find_if(trail_, [&](const auto& reading) { return reading.first >= at; });
  if (next != trail_.end()) {
    load_ = next->second;
  }
  trail_.clear();
  attend();
}

Clock::time_point PhaseLoad::due() const {
  return ended_ && is_pending() ? meter_.earliest_end() : Clock::time_point::max();
}

void PhaseLoad::attend() {
  if (Clock::now() >= due()) {
    load_ = read_now();
  }
}

}  // namespace discobench

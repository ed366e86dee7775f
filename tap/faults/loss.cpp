#include "tap/faults/loss.hpp"

#include "common/rtps/rtps.hpp"

namespace discobench {

void Loss::start(double share, std::uint64_t seed, std::uint32_t participant) {
  state_ = rtps::mix(rtps::mix(seed) + participant);
  threshold_ = static_cast<std::uint64_t>(share * 0x1p32);
}

// The draws are SplitMix64's.
bool Loss::drops() {
  const std::uint64_t threshold = threshold_.load(std::memory_order_acquire);
  return threshold != 0 && rtps::mix(state_.fetch_add(0x9e3779b97f4a7c15U)) >> 32U < threshold;
}

}  // namespace discobench

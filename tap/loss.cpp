#include "tap/tap.hpp"

namespace discobench {
namespace {

class LossFilter final : public DatagramFilter {
 public:
  LossFilter(double share, std::uint64_t seed, bool dropping, Counter& dropped)
      : threshold_(static_cast<std::uint64_t>(share * 0x1p32)),
        state_(seed),
        dropping_(dropping),
        dropped_(dropped) {}

  std::optional<Datagram> incoming(Datagram datagram) override {
    // The draws are SplitMix64's.
    if (!dropping_ || !rtps::is_rtps(datagram) ||
        rtps::mix(state_.fetch_add(0x9e3779b97f4a7c15U)) >> 32U >= threshold_) {
      return datagram;
    }
    ++dropped_;
    return std::nullopt;
  }
  void samples_begin() override { dropping_ = true; }

 private:
  std::uint64_t threshold_;
  std::atomic<std::uint64_t> state_;
  std::atomic<bool> dropping_;
  Counter& dropped_;
};

}  // namespace

std::unique_ptr<DatagramFilter> loss_filter(double percent, std::uint64_t seed, std::uint32_t participant,
                                            bool only_samples, Counter& dropped) {
  return std::make_unique<LossFilter>(percent / 100, rtps::mix(rtps::mix(seed) + participant), !only_samples,
                                      dropped);
}

}  // namespace discobench

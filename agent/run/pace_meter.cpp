#include "agent/run/report.hpp"

#include <algorithm>

namespace discobench {

void PaceMeter::add(const Sample& sample) {
  samples_.push_back(sample);
  const Clock::duration elapsed = sample.at - start_;
  const Clock::duration stretch = std::max(elapsed / 10, to_duration(std::max(1.0, slowdown_)));
  while (samples_.size() > 2 && samples_[1].at <= sample.at - stretch) {
    samples_.pop_front();
  }
}

v1::Pace PaceMeter::read() const {
  v1::Pace pace;
  pace.set_span_s(Seconds(samples_.back().at - samples_.front().at).count());
  pace.set_matches(samples_.back().matches - samples_.front().matches);
  pace.set_peers(samples_.back().peers - samples_.front().peers);
  return pace;
}

}  // namespace discobench

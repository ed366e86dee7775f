#include "agent/run/pace_meter.hpp"

#include <algorithm>

namespace discobench {

PaceMeter::PaceMeter(Clock::time_point start, const v1::Snapshot& first, Slowdown slowdown)
    : start_(start), least_stretch_(slowdown.real(ModelledTime(1))), samples_{{start, first.matches()}} {}

void PaceMeter::add(const v1::Snapshot& snapshot) {
  const Clock::time_point at = std::max(start_, from_ns(snapshot.at_ns()));
  samples_.push_back({at, snapshot.matches()});
  const Clock::duration stretch = std::max((at - start_) / 10, least_stretch_);
  while (samples_.size() > 2 && samples_[1].at <= at - stretch) {
    samples_.pop_front();
  }
}

v1::Pace PaceMeter::read() const {
  const Sample& from = samples_.front();
  const Sample& to = samples_.back();
  v1::Pace pace;
  pace.set_span_s(Seconds(to.at - from.at).count());
  pace.set_matches(static_cast<std::int64_t>(to.matches.living() - from.matches.living()));
  pace.set_peers(static_cast<std::int64_t>(to.matches.peers() - from.matches.peers()));
  return pace;
}

}  // namespace discobench

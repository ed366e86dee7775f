#include "agent/run/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/counters.hpp"

namespace discobench {
namespace {

constexpr std::chrono::milliseconds shortest_memory_period{750};

/// With the headers of Ethernet, IPv4 and UDP, so that small datagrams weigh what they do on the network.
double with_headers(const v1::Totals& tapped) {
  return static_cast<double>(tapped.bytes_sent() + (udp4_frame_overhead * tapped.packets_sent()));
}

}  // namespace

Timeline::Timeline(Clock::time_point start, Clock::duration step, v1::Snapshot first, int most_steps)
    : most_steps_(most_steps), start_(start), first_step_(step), step_(step), next_sample_(start + step) {
  samples_.emplace_back(std::move(first)).set_at_ns(0);
}

Clock::time_point Timeline::next_due(Clock::time_point now) const {
  const Clock::duration elapsed = std::max(now, start_) - start_;
  return timed_ ? std::min(next_sample_, start_ + (first_step_ * ((elapsed / first_step_) + 1)))
                : next_sample_;
}

// It goes by the steps alone, so that all hosts read at the same instants. Those are kept longest.
bool Timeline::wants_memory(Clock::time_point now) const {
  std::int64_t every = 1;
  while (step_ * every < shortest_memory_period) {
    every *= 2;
  }
  const std::int64_t steps = (now - start_) / step_;
  return steps == 1 || steps % every == 0;
}

// A sample that goes hands the probe's longest round trip on to the next.
void Timeline::thin_out(v1::Snapshot& next) {
  step_ *= 2;
  std::uint64_t longest = 0;
  for (v1::Snapshot& sample : std::exchange(samples_, {})) {
    longest = std::max(longest, sample.probe().longest_round_trip_ns());
    if (samples_.empty() || samples_.back().at_ns() / step_.count() != sample.at_ns() / step_.count()) {
      samples_.emplace_back(std::move(sample))
          .mutable_probe()
          ->set_longest_round_trip_ns(std::exchange(longest, 0));
    }
  }
  next.mutable_probe()->set_longest_round_trip_ns(std::max(longest, next.probe().longest_round_trip_ns()));
}

void Timeline::add_sample(v1::Snapshot sample) {
  const Clock::time_point now = from_ns(sample.at_ns());
  sample.set_at_ns((std::max(now, start_) - start_).count());
  while ((now - start_) / step_ > most_steps_) {
    thin_out(sample);
  }
  samples_.push_back(std::move(sample));
  next_sample_ = start_ + (step_ * (((now - start_) / step_) + 1));
}

void Timeline::add_traffic(const v1::Snapshot& snapshot) {
  const Reading reading{from_ns(snapshot.at_ns()) - start_, static_cast<double>(snapshot.network_bytes()),
                        with_headers(snapshot.totals()), static_cast<double>(snapshot.network_packets())};
  const auto is_same = [&](const Reading& other) {
    return other.network_bytes == reading.network_bytes && other.tapped_bytes == reading.tapped_bytes;
  };
  if (readings_.size() >= 2 && std::all_of(readings_.end() - 2, readings_.end(), is_same)) {
    readings_.pop_back();  // The ends of a silence are enough
  }
  readings_.push_back(reading);
}

// The interface cannot be asked about the past, but the taps can. What it sent between the readings on either
// side of the instant is split as what they saw is.
void Timeline::end_timed_part(Clock::time_point at, const v1::Totals& tapped) {
  timed_ = false;
  const auto after = std::ranges::upper_bound(readings_, std::max(at, start_) - start_, {}, &Reading::at);
  if (after == readings_.end()) {
    return;
  }
  const Reading from = *std::prev(after);
  Reading end{std::max(at, start_) - start_, 0, with_headers(tapped)};
  const double share =
      after->tapped_bytes > from.tapped_bytes
          ? (end.tapped_bytes - from.tapped_bytes) / (after->tapped_bytes - from.tapped_bytes)
          : Seconds(end.at - from.at) / Seconds(after->at - from.at);
  end.network_bytes = std::lerp(from.network_bytes, after->network_bytes, std::clamp(share, 0.0, 1.0));
  end.network_packets = std::lerp(from.network_packets, after->network_packets, std::clamp(share, 0.0, 1.0));
  readings_.erase(after, readings_.end());
  readings_.push_back(end);
}

v1::Timeline Timeline::read() const {
  v1::Timeline timeline;
  timeline.mutable_samples()->Assign(samples_.begin(), samples_.end());
  timeline.set_step_ns(step_.count());
  for (const Reading& reading : readings_) {
    timeline.add_network_at_ns(reading.at.count());
    timeline.add_network_bytes(std::llround(reading.network_bytes));
    timeline.add_network_packets(std::llround(reading.network_packets));
  }
  return timeline;
}

}  // namespace discobench

#include "monitor/captures/wire/traffic.hpp"

#include <algorithm>
#include <utility>

namespace discobench::captures {
namespace {

constexpr std::size_t most_intervals = 1024;

}  // namespace

void Volume::add(const Volume& more) {
  packets += more.packets;
  bytes += more.bytes;
  std::ranges::transform(classes, more.classes, classes.begin(), std::plus());
}

void Intervals::add(std::int64_t at_ns, const Volume& traffic) {
  for (; std::cmp_greater_equal(at_ns / step_ns, most_intervals); step_ns *= 2) {
    std::vector<Volume> halved((all.size() + 1) / 2);
    for (std::size_t place = 0; place < all.size(); ++place) {
      halved[place / 2].add(all[place]);
    }
    all = std::move(halved);
  }
  all.resize(std::max<std::size_t>(all.size(), (at_ns / step_ns) + 1));
  all[at_ns / step_ns].add(traffic);

  constexpr std::int64_t window_ms = 100;
  const std::int64_t ms = at_ns / 1'000'000;
  for (; !window_.empty() && window_.front().first <= ms - window_ms; window_.pop_front()) {
    in_window_ -= window_.front().second;
  }
  (window_.empty() || window_.back().first != ms ? window_.emplace_back(ms, 0) : window_.back()).second +=
      traffic.bytes;
  in_window_ += traffic.bytes;
  if (const double rate = static_cast<double>(in_window_) * 1000 / window_ms; rate > peak_bytes_per_s) {
    peak_bytes_per_s = rate;
    peak_ns = at_ns;
  }
}

}  // namespace discobench::captures

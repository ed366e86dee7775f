// Amounts of traffic, and their course over time.
#pragma once

#include <deque>
#include <vector>

#include "common/rtps/rtps.hpp"
#include "monitor/captures/frames/frame.hpp"

namespace discobench::captures {

/// An amount of traffic.
struct Volume {
  std::uint64_t packets = 0;
  std::uint64_t bytes = 0;
  rtps::ClassBytes classes{};  // Of what was captured

  void add(const Volume& more);
};

/// Traffic over time, in intervals that double in length when there are too many.
class Intervals {
 public:
  void add(std::int64_t at_ns, const Volume& traffic);

  std::int64_t step_ns = second_ns / 10;
  std::vector<Volume> all;
  double peak_bytes_per_s = 0;  // Over 100 ms
  std::int64_t peak_ns = 0;

 private:
  std::deque<std::pair<std::int64_t, std::uint64_t>> window_;  // Bytes by millisecond
  std::uint64_t in_window_ = 0;
};

}  // namespace discobench::captures

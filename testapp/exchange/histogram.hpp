#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace discobench::exchange {

/// The distribution of any number of durations, in a fixed 264 KiB. A percentile is within 0.05% of
/// a value that was added; the rest is exact.
class Histogram {
 public:
  Histogram();

  void add(std::uint64_t ns);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t min() const { return min_; }
  [[nodiscard]] std::uint64_t max() const { return max_; }
  [[nodiscard]] double mean() const { return mean_; }
  /// Of the values themselves, as Perftest has it: divided by their count.
  [[nodiscard]] double deviation() const;
  /// The least value that this many parts per million do not exceed. Nothing if there are too few
  /// for any to lie beyond it, when it would only repeat the maximum.
  [[nodiscard]] std::optional<std::uint64_t> percentile(std::uint64_t ppm) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  std::uint64_t min_ = ~std::uint64_t{0};
  std::uint64_t max_ = 0;
  double mean_ = 0;
  double squares_ = 0;  // Of the differences from the mean, by Welford's method
};

}  // namespace discobench::exchange

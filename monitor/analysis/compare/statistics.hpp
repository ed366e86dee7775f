// Confidence intervals for the change between two small samples, with no assumption about their shape.
// `alpha` is the chance that an interval misses the true value, half of it on each side.
#pragma once

#include <cstddef>
#include <span>

namespace discobench {

/// Any of the three may be infinite.
struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

/// The z that a standard normal variable exceeds with this chance.
double normal_quantile(double upper_tail);

/// The k for which the k-th smallest and the k-th largest of the n * m pairwise changes bound the true
/// one, from the exact distribution of Mann and Whitney's U. It is 0 if the samples are too small for any.
std::size_t critical_rank(std::size_t n, std::size_t m, double alpha);

/// The fewest runs a side that have a critical rank.
std::size_t runs_needed(double alpha);

// Hodges and Lehmann's estimate: the median over all pairs of an old and a new value. A pair of infinite
// values says nothing, so it widens the interval on both sides. With rank 0 the interval has no bounds.
// Neither sample may be empty.
Interval difference_of(std::span<const double> base, std::span<const double> next, std::size_t rank);
/// The same on logarithms. No value may be negative.
Interval ratio_of(std::span<const double> base, std::span<const double> next, std::size_t rank);

struct Share {
  std::size_t count = 0;
  std::size_t of = 0;  // Above 0

  [[nodiscard]] double value() const { return static_cast<double>(count) / static_cast<double>(of); }
};

/// Newcombe's interval for next - base, which combines the Wilson score intervals of the two.
Interval difference_of(Share base, Share next, double alpha);

}  // namespace discobench

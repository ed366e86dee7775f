#include "monitor/analysis/compare/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>
#include "common/units.hpp"

namespace discobench {
namespace {

/// Past this many pairs, U is taken as normal. Its true tails are lighter, so intervals only get wider.
constexpr std::size_t most_exact_pairs = 10'000;

/// P(U = u) for each u up to the middle. The largest of i + j values is one of the i with chance
/// i / (i + j), and then beats all of the j.
std::vector<double> lower_half_of_u(std::size_t n, std::size_t m) {
  std::vector<double> none_beaten((n * m / 2) + 1);
  none_beaten[0] = 1;
  std::vector<std::vector<double>> chances(m + 1, none_beaten);
  for (std::size_t i = 1; i <= n; ++i) {
    for (std::size_t j = 1; j <= m; ++j) {
      const double share = static_cast<double>(i) / static_cast<double>(i + j);
      for (std::size_t u = std::min(none_beaten.size(), (i * j) + 1); u-- > 0;) {
        chances[j][u] = (u >= j ? share * chances[j][u - j] : 0) + ((1 - share) * chances[j - 1][u]);
      }
    }
  }
  return chances[m];
}

std::vector<double> logarithms(std::span<const double> values) {
  std::vector<double> logs;
  for (const double value : values) {
    logs.push_back(std::log(value));
  }
  return logs;
}

Interval wilson(Share share, double z) {
  const auto n = static_cast<double>(share.of);
  const double p = share.value();
  const double centre = p + (z * z / (2 * n));
  const double reach = z * std::sqrt((p * (1 - p) / n) + (z * z / (4 * n * n)));
  const double scale = 1 + (z * z / n);
  return {p, (centre - reach) / scale, (centre + reach) / scale};
}

}  // namespace

double normal_quantile(double upper_tail) {
  double low = -40;
  double high = 40;
  while (high - low > 1e-13) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) / 2 > upper_tail ? low : high) = middle;
  }
  return low;
}

std::size_t critical_rank(std::size_t n, std::size_t m, double alpha) {
  if (n * m > most_exact_pairs) {
    const auto pairs = static_cast<double>(n * m);
    const double deviation = std::sqrt(pairs * static_cast<double>(n + m + 1) / 12);
    return static_cast<std::size_t>(
        std::max(0.0, (pairs / 2) + 0.5 - (normal_quantile(alpha / 2) * deviation)));
  }
  std::size_t rank = 0;
  double tail = 0;
  for (const double chance : lower_half_of_u(std::max(n, m), std::min(n, m))) {
    tail += chance;
    if (tail > alpha / 2 * (1 + 1e-12)) {  // The allowance keeps a tail that equals the limit
      break;
    }
    ++rank;
  }
  return rank;
}

std::size_t runs_needed(double alpha) {
  std::size_t runs = 1;
  while (critical_rank(runs, runs, alpha) == 0) {
    ++runs;
  }
  return runs;
}

Interval difference_of(std::span<const double> base, std::span<const double> next, std::size_t rank) {
  std::vector<double> changes;
  std::size_t unknown = 0;
  for (const double before : base) {
    for (const double after : next) {
      if (before == infinity && after == infinity) {
        ++unknown;
      } else {
        changes.push_back(before == after ? 0 : after - before);  // Two zeros have equal logarithms
      }
    }
  }
  std::ranges::sort(changes);
  Interval interval{0, -infinity, infinity};
  if (rank > unknown) {
    interval.low = changes[rank - unknown - 1];
    interval.high = changes[changes.size() - (rank - unknown)];
  }
  changes.insert(std::ranges::lower_bound(changes, 0.0), unknown, 0.0);
  const double middle = (changes[(changes.size() - 1) / 2] + changes[changes.size() / 2]) / 2;
  interval.estimate = std::isnan(middle) ? 0 : middle;
  return interval;
}

Interval ratio_of(std::span<const double> base, std::span<const double> next, std::size_t rank) {
  const Interval shift = difference_of(logarithms(base), logarithms(next), rank);
  return {std::exp(shift.estimate), std::exp(shift.low), std::exp(shift.high)};
}

Interval difference_of(Share base, Share next, double alpha) {
  const double z = normal_quantile(alpha / 2);
  const Interval before = wilson(base, z);
  const Interval after = wilson(next, z);
  const double change = after.estimate - before.estimate;
  return {change, change - std::hypot(after.estimate - after.low, before.high - before.estimate),
          change + std::hypot(after.high - after.estimate, before.estimate - before.low)};
}

}  // namespace discobench

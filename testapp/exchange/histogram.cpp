#include "testapp/exchange/histogram.hpp"

#include <algorithm>
#include <cmath>

#include "common/buckets.hpp"

namespace discobench::exchange {
namespace {

// Each doubling has 1,024 buckets, up to 73 minutes.
constexpr Buckets fine_buckets{10};
constexpr std::uint64_t longest_ns = (std::uint64_t{1} << 42) - 1;
constexpr std::uint64_t million = 1'000'000;

}  // namespace

Histogram::Histogram() : buckets_(fine_buckets.of(longest_ns) + 1) {}

void Histogram::add(std::uint64_t ns) {
  ++buckets_[fine_buckets.of(std::min(ns, longest_ns))];
  min_ = std::min(min_, ns);
  max_ = std::max(max_, ns);
  const double before = static_cast<double>(ns) - mean_;
  mean_ += before / static_cast<double>(++count_);
  squares_ += before * (static_cast<double>(ns) - mean_);
}

double Histogram::deviation() const {
  return count_ == 0 ? 0 : std::sqrt(squares_ / static_cast<double>(count_));
}

std::optional<std::uint64_t> Histogram::percentile(std::uint64_t ppm) const {
  const std::uint64_t rank = ((count_ * ppm) + million - 1) / million;
  if (rank >= count_) {
    return std::nullopt;
  }
  std::size_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank;) {
    seen += buckets_[++bucket];
  }
  return std::clamp(fine_buckets.middle_of(bucket), min_, max_);
}

}  // namespace discobench::exchange

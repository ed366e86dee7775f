// Durations in buckets that widen as they grow, so that each is known to the same relative precision.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace discobench {

/// Each doubling has 2 to the power of `precision_bits` buckets.
struct Buckets {
  std::size_t precision_bits;

  [[nodiscard]] constexpr std::size_t of(std::uint64_t ns) const {
    const auto shift = static_cast<std::size_t>(std::bit_width(ns >> (precision_bits + 1)));
    return (shift << precision_bits) + (ns >> shift);
  }

  [[nodiscard]] constexpr std::uint64_t middle_of(std::size_t bucket) const {
    const std::size_t shift = std::max<std::size_t>(bucket >> precision_bits, 1) - 1;
    return ((bucket - (shift << precision_bits)) << shift) + ((std::uint64_t{1} << shift) / 2);
  }
};

/// Of the latencies in an account. A middle is within 0.8% of all in its bucket.
inline constexpr Buckets data_buckets{6};

}  // namespace discobench

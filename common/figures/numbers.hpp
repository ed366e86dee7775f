// From counts and nanoseconds to the numbers that results have.
#pragma once

#include <cstdint>
#include "common/modelled_time.hpp"

namespace discobench {

inline double number(std::uint64_t count) {
  return static_cast<double>(count);
}

inline double modelled_seconds(std::int64_t real_ns, Slowdown slowdown) {
  return slowdown.modelled(std::chrono::nanoseconds(real_ns)).seconds();
}

/// A latency is half a round trip.
inline double one_way_us(std::uint64_t round_trip_ns, Slowdown slowdown = {}) {
  return number(round_trip_ns) / 2000 / slowdown.factor();
}

inline double seconds_between(std::uint64_t from_ns, std::uint64_t to_ns) {
  return static_cast<double>(static_cast<std::int64_t>(to_ns - from_ns)) / 1e9;
}

/// A total that cannot fall, though a reading of it may: the CPU time of a process that has crashed is lost.
inline std::uint64_t growth(std::uint64_t from, std::uint64_t to) {
  return from < to ? to - from : 0;
}

}  // namespace discobench

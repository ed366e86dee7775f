// Numbers with units, as users write them and as they like to read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace discobench {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// CLOCK_MONOTONIC.
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline std::int64_t to_ns(Clock::time_point instant) {
  return std::chrono::nanoseconds(instant.time_since_epoch()).count();
}

inline Clock::time_point from_ns(std::int64_t ns) {
  return Clock::time_point(std::chrono::nanoseconds(ns));
}

inline Clock::duration to_duration(double seconds) {
  return std::chrono::round<Clock::duration>(Seconds(seconds));
}

inline double unix_time() {
  return Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Each throws bad input that names the text. A number without a unit is in the unit returned.
double parse_number(std::string_view text);
double parse_seconds(std::string_view text);
double parse_bytes(std::string_view text);
double parse_percent(std::string_view text);
/// For each second.
double parse_megabits(std::string_view text);
inline constexpr const char* rate_hint = "write it in bits a second, as 250kbit, 50Mbit or 1Gbit";
bool is_bare_number(std::string_view text);

/// Without an exponent, and to nine decimals at most.
std::string format_number(double number);
/// "12.3 ms", "4.56 s", "2 min 05 s".
std::string format_seconds(double seconds);
/// "512 B", "1.50 MiB".
std::string format_bytes(double bytes);

}  // namespace discobench

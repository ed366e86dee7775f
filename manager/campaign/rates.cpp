#include "manager/campaign/rates.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <string_view>

#include "common/error.hpp"
#include "common/text.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

/// `to_period_s` gives 0 for a publisher that is silent.
template <typename ToPeriod>
double period_in(const YamlNode* rate, ToPeriod to_period_s) {
  constexpr double shortest_s = 1e-4;
  constexpr double longest_s = 3600;
  if (rate == nullptr) {
    return 0;
  }
  const std::string_view text = trim(rate->text);
  double number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  const double period_s = number == 0 ? 0 : to_period_s(number);
  const bool is_in_range = number == 0 || (period_s >= shortest_s && period_s <= longest_s);
  if (text.empty() || stop != text.end() || error != std::errc() || !is_in_range) {
    throw bad_input(rate->origin, rate->key + ": " + quote(text) + " is not a rate that can be published",
                    "give a bare number, for one sample in each 0.1 ms to 1 hour, or 0 for none");
  }
  return period_s;
}

/// Of "stamped250kb", "stamped12_float32" or "stamped_int64"; 0 for any other name.
std::uint64_t payload_in_name(std::string_view rest) {
  static const std::map<std::string_view, std::uint64_t> units{
      {"b", 1},        {"kb", 1 << 10}, {"mb", 1 << 20}, {"_int32", 4},
      {"_float32", 4}, {"_int64", 8},   {"_float64", 8}};
  std::uint16_t count = 1;
  const auto unit = units.find({std::from_chars(rest.begin(), rest.end(), count).ptr, rest.end()});
  return unit == units.end() ? 0 : count * unit->second;
}

}  // namespace

double period_of(const YamlNode* frequency, const YamlNode* period) {
  const double by_frequency = period_in(frequency, [](double hertz) { return 1 / hertz; });
  const double by_period = period_in(period, [](double ms) { return ms / 1000; });
  if (frequency != nullptr && period != nullptr && std::abs(by_frequency - by_period) > by_period / 100) {
    throw bad_input(period->origin, "period_ms and freq_hz give different rates", "keep one");
  }
  return std::max(by_frequency, by_period);
}

unsigned sample_size(const std::string& type, std::optional<unsigned> stated) {
  constexpr std::string_view stamped = "stamped";
  constexpr unsigned header_bytes = 20;  // A time, a number, a frequency and a size
  const std::string name = lower_case(type.substr(type.find_last_of("/:") + 1));
  const bool has_header = name.starts_with(stamped);
  const std::uint64_t named = has_header ? payload_in_name(std::string_view(name).substr(stamped.size())) : 0;
  if ((named == 0 && !stated) || named > max_sample_bytes) {
    return 0;
  }
  return std::max(least_data_bytes, (has_header ? header_bytes : 0) +
                                        (named > 0 ? static_cast<unsigned>(named) : stated.value_or(0)));
}

}  // namespace discobench

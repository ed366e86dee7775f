#include "manager/points/values/wifi.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <span>

namespace discobench {

double usual_radio_rate(v1::Wifi wifi) {
  return wifi == v1::WIFI_A ? 54 : wifi == v1::WIFI_N ? 72.2 : 433.3;
}

// IEEE 802.11-2020, 17.3.2.3, 19.5 and 21.5.
std::vector<double> radio_rates(v1::Wifi wifi, bool basic) {
  std::set<double> rates{6, 9, 12, 18, 24, 36, 48, 54};
  if (basic && wifi == v1::WIFI_N) {
    rates.insert({1, 2, 5.5, 11});  // At 2.4 GHz
  }
  if (!basic && wifi != v1::WIFI_A) {
    static constexpr std::array bits_of_a_carrier{0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 4.5, 5.0, 6.0, 20.0 / 3};
    static constexpr std::array carriers_of_a_channel{52, 108, 234, 468};
    const bool is_n = wifi == v1::WIFI_N;
    rates.clear();
    for (const double bits : std::span(bits_of_a_carrier).first(is_n ? 8 : 10)) {
      for (const int carriers : std::span(carriers_of_a_channel).first(is_n ? 2 : 4)) {
        for (int streams = 1; streams <= (is_n ? 4 : 8); ++streams) {
          for (const double symbol_us : {4.0, 3.6}) {
            rates.insert(std::round(10 * bits * carriers * streams / symbol_us) / 10);
          }
        }
      }
    }
  }
  return {rates.begin(), rates.end()};
}

std::vector<double> rates_around(const std::vector<double>& rates, double rate) {
  const auto is_it = [&](double one) {
    return rate == one || rate == std::round(one) || rate == std::floor(one);
  };
  const auto above = std::ranges::upper_bound(rates, rate);
  if (std::ranges::any_of(rates, is_it)) {
    return {};
  }
  return {above == rates.begin() ? above : above - 1, above == rates.end() ? above : above + 1};
}

}  // namespace discobench

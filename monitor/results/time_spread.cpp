#include "monitor/results/time_spread.hpp"

#include <algorithm>
#include <cmath>

#include "common/schema/clock.hpp"
#include "common/units.hpp"

namespace discobench {

std::optional<TimeSpread> spread_of_times(const v1::Settings& settings, std::span<const double> times_s) {
  constexpr double shortest_timer_s = 0.3;
  constexpr double least_ratio = 1.5;
  constexpr double handshake_resend_s = 1;
  constexpr double model_error = 0.2;
  if (std::ranges::all_of(times_s, [](double one) { return std::isinf(one); })) {
    return std::nullopt;
  }
  const auto [least, most] = std::ranges::minmax(times_s);
  if (!models_handshakes(settings)) {
    return TimeSpread{least, most, most >= least_ratio * least && most - least >= shortest_timer_s};
  }
  // Whether a handshake has to be sent again depends on the order of threads, so a real run may be on the
  // other side of that timer than all of the model's.
  return TimeSpread{
      std::min(least * (1 - model_error), most > handshake_resend_s ? most - handshake_resend_s : least),
      std::max(most * (1 + model_error), least + handshake_resend_s), true};
}

std::string describe(const TimeSpread& spread) {
  return format_seconds(spread.low_s) + " to " +
         (std::isinf(spread.high_s) ? "never" : format_seconds(spread.high_s));
}

}  // namespace discobench

// Time on the participants' clock, which `slowdown` and `host_cores` part from the real one. Real time is
// `Clock`'s. Neither converts to the other, except through a run's Slowdown.
#pragma once

#include <algorithm>
#include <compare>

#include "common/units.hpp"

namespace discobench {

/// A span on the participants' clock.
class ModelledTime {
 public:
  constexpr ModelledTime() = default;
  constexpr explicit ModelledTime(double seconds) : seconds_(seconds) {}

  [[nodiscard]] constexpr double seconds() const { return seconds_; }

  constexpr auto operator<=>(const ModelledTime&) const = default;
  constexpr ModelledTime operator+(ModelledTime other) const {
    return ModelledTime(seconds_ + other.seconds_);
  }
  constexpr ModelledTime operator*(double times) const { return ModelledTime(seconds_ * times); }

 private:
  double seconds_ = 0;
};

/// How many times slower than real time the participants' clock runs.
class Slowdown {
 public:
  constexpr Slowdown() = default;
  /// 0, which stands for a key that is not set, is 1.
  constexpr explicit Slowdown(double factor) : factor_(std::max(1.0, factor)) {}

  [[nodiscard]] constexpr double factor() const { return factor_; }
  [[nodiscard]] constexpr bool slows() const { return factor_ > 1; }

  /// It may be infinite.
  [[nodiscard]] constexpr Seconds real_seconds(ModelledTime span) const {
    return Seconds(span.seconds() * factor_);
  }
  /// Ten years stand for anything longer, so that it can be added to any instant.
  [[nodiscard]] Clock::duration real(ModelledTime span) const {
    constexpr double ten_years_s = 10.0 * 365 * 86400;
    return to_duration(std::min(ten_years_s, real_seconds(span).count()));
  }
  [[nodiscard]] constexpr ModelledTime modelled(Seconds span) const {
    return ModelledTime(span.count() / factor_);
  }

  // An amount for each second of the one clock, from that for each second of the other.
  [[nodiscard]] constexpr double real_rate(double modelled) const { return modelled / factor_; }
  [[nodiscard]] constexpr double modelled_rate(double real) const { return real * factor_; }

 private:
  double factor_ = 1;
};

}  // namespace discobench

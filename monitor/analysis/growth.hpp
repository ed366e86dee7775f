// How each metric grows with the size of the system.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "monitor/results/series.hpp"

namespace discobench {

/// The least-squares fit of figure = c * size^exponent, on logarithms.
struct PowerLaw {
  double exponent = 0;
  std::optional<double> error;  // The standard error, which takes three sizes
  double misfit = 1;            // The factor by which the farthest figure is off the law
};

/// Figures that lie farther off, as on both sides of a cliff, follow no power law.
inline constexpr double largest_misfit = 1.5;

/// Nothing unless there are two sizes or more, and every figure is above 0.
std::optional<PowerLaw> fit_power_law(const std::map<double, double>& figures_by_size);

struct Growth {
  std::vector<std::uint32_t> sizes;      // Those that are fitted
  std::map<std::string, PowerLaw> laws;  // By metric, for its headline figure
  std::set<std::string> unfit;           // The metrics that have their figures, but follow no power law
  bool saturated = false;
};

/// Over the sizes at which most runs completed. A size that has one host, where larger ones have several, is
/// left out: nothing of it crosses the network, so it is no smaller copy of those.
Growth growth_of(const Series& series, const std::vector<PointSummary>& summaries);

}  // namespace discobench

// How each metric grows with the size of the system.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "monitor/results/series.hpp"

namespace discobench {

/// The least-squares fit of figure = c * size^exponent, on logarithms.
struct PowerLaw {
  double exponent = 0;
  std::optional<double> error;  // The standard error, which takes three sizes
};

/// Nothing unless there are two sizes or more, and every figure is above 0.
std::optional<PowerLaw> fit_power_law(const std::map<double, double>& figures_by_size);

struct Growth {
  std::vector<std::uint32_t> sizes;      // Those at which most runs completed, which are the ones fitted
  std::map<std::string, PowerLaw> laws;  // By metric, for its headline figure
  bool saturated = false;
};

Growth growth_of(const Series& series, const std::vector<PointSummary>& summaries);

}  // namespace discobench

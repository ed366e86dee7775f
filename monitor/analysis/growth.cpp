#include "monitor/analysis/growth.hpp"

#include <algorithm>
#include <cmath>

namespace discobench {

std::optional<PowerLaw> fit_power_law(const std::map<double, double>& figures_by_size) {
  const auto count = static_cast<double>(figures_by_size.size());
  double mean_x = 0;
  double mean_y = 0;
  for (const auto& [size, figure] : figures_by_size) {
    if (size <= 0 || figure <= 0) {
      return std::nullopt;
    }
    mean_x += std::log(size) / count;
    mean_y += std::log(figure) / count;
  }
  if (count < 2) {
    return std::nullopt;
  }
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const auto& [size, figure] : figures_by_size) {
    const double x = std::log(size) - mean_x;
    const double y = std::log(figure) - mean_y;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  PowerLaw law{xy / xx};
  if (count > 2) {
    law.error = std::sqrt(std::max(0.0, yy - (law.exponent * xy)) / (count - 2) / xx);
  }
  for (const auto& [size, figure] : figures_by_size) {
    const double residual = std::log(figure) - mean_y - (law.exponent * (std::log(size) - mean_x));
    law.misfit = std::max(law.misfit, std::exp(std::abs(residual)));
  }
  return law;
}

Growth growth_of(const Series& series, const std::vector<PointSummary>& summaries) {
  Growth growth;
  std::vector<const PointSummary*> fitted;
  const bool spreads = all_hosts(series.points.back()->settings()) > 1;
  for (const v1::Point* point : series.points) {
    if (spreads && all_hosts(point->settings()) == 1) {
      continue;
    }
    const auto found = std::ranges::lower_bound(summaries, point->id(), {},
                                                [](const PointSummary& one) { return one.point->id(); });
    if (found != summaries.end() && found->point == point && 2 * found->runs_complete > found->runs) {
      fitted.push_back(&*found);
      growth.sizes.push_back(size_of(*point));
      growth.saturated = growth.saturated || found->runs_saturated > 0;
    }
  }
  for (const Metric& metric : metrics()) {
    std::map<double, double> figures;
    for (const PointSummary* summary : fitted) {
      // A metric that one of the sizes lacks gets no exponent, rather than one for another range.
      const auto found = summary->metrics.find(metric.name);
      figures[size_of(*summary->point)] =
          found == summary->metrics.end() ? 0 : metric.headline(found->second);
    }
    if (const auto law = fit_power_law(figures); law && law->misfit <= largest_misfit) {
      growth.laws[metric.name] = *law;
    } else if (law) {
      growth.unfit.insert(metric.name);
    }
  }
  return growth;
}

}  // namespace discobench

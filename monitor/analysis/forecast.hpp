// A series' figures at sizes that were not run. docs/forecast.md has the method, and how well it
// held.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "monitor/results/filter.hpp"
#include "monitor/results/series.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

struct Estimate {
  double figure = 0;
  double low = 0;
  double high = 0;
};

/// An estimate, or else why there is none.
struct Extension {
  std::optional<Estimate> estimate;
  std::string declined;
};

/// From the figures alone. A time gets the widest interval even where it hardly grows, since timers move it.
Extension extend(const std::map<double, double>& figures_by_size, double size, bool is_time);

/// Of one metric's headline figure.
struct Forecast : Extension {
  std::uint32_t size = 0;
  const Metric* metric = nullptr;
  std::vector<std::uint32_t> sizes_run;
};

/// For each size of the campaign's `forecast` at which the series has no run, and each main metric.
std::vector<Forecast> forecasts_of(const v1::Campaign& campaign, const Series& series,
                                   const std::vector<PointSummary>& summaries,
                                   const std::vector<v1::Run>& runs);

/// The table per forecast.
Table forecasts_table(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                      const Filter& filter = {});
/// The same for people, with a row for each series and size.
Table forecasts_answer(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

}  // namespace discobench

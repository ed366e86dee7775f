// What a comparison compares.
#pragma once

#include <string>
#include <vector>

#include "common/schema/metrics.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

inline constexpr double default_margin_percent = 5;

/// What is compared: one figure of each run.
struct Criterion {
  std::string column;              // As `export --per run` names it
  const Metric* metric = nullptr;  // Null for the share of runs that stalled
  double (v1::Spread::*statistic)() const = nullptr;
  double margin_percent = default_margin_percent;  // Of the base; for the share, in points
  /// Compared only where a campaign asked to measure it, on top of the usual figures. Such rows have a chance
  /// of error of their own, and too few runs for them decide nothing, so that they weaken no other row.
  bool added = false;

  /// Of its figures.
  [[nodiscard]] ColumnType type() const {
    return metric == nullptr ? as::percent : as::metric(metric->options);
  }
};

/// From the values of --metric and --max-regression. Throws bad input.
std::vector<Criterion> read_criteria(v1::Test test, const std::vector<std::string>& names,
                                     const std::vector<std::string>& margins);

}  // namespace discobench

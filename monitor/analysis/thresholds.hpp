// A campaign's limits on its own figures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/results/series.hpp"
#include "monitor/results/warnings.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

/// One threshold at one point or series.
struct Check {
  v1::Threshold threshold;
  std::string subject;
  const v1::Point* point = nullptr;  // Null for a series
  std::optional<double> figure;
  Notices warnings;        // That go with the figure
  bool undecided = false;  // The limit lies inside a wide spread

  [[nodiscard]] bool met() const;
  /// "met", "not met", "undecided" or "missing".
  [[nodiscard]] std::string verdict() const;
};

/// The figures that a threshold can be on, of the exports per point and per series.
std::vector<std::string> threshold_columns(const v1::Settings& settings, bool search);

/// In a search, a point's thresholds apply to the sizes that hold: the others are meant to be too large.
std::vector<Check> check_thresholds(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

/// "<= 10.0 s".
std::string describe_limits(const v1::Threshold& threshold);
/// With more digits where the usual three would hide that it is past its limit.
std::string describe_figure(const Check& check);

/// The table per threshold.
Table thresholds_table(const v1::Campaign& campaign, const std::vector<Check>& checks);

}  // namespace discobench

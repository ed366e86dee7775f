// Campaigns and runs as the store would hold them, for tests that need no lab.
#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "common/schema/keys.hpp"
#include "manager/points/requests.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {

/// The time of a run that is incomplete.
inline constexpr double stall = std::numeric_limits<double>::infinity();

inline v1::Campaign record_of(const std::string& yaml, const std::vector<std::string>& sets = {}) {
  const std::vector<PointRequest> requests = expand_campaign(yaml, "c.yaml", sets);
  v1::Campaign record;
  std::vector<v1::Settings> all;
  for (const PointRequest& request : requests) {
    v1::Point& point = *record.add_points();
    point.set_id(record.points_size());
    *point.mutable_settings() = request.settings;
    all.push_back(request.settings);
  }
  choose_axes(record, all);
  const Goals& goals = *requests.front().goals;
  if (goals.search) {
    *record.mutable_search() = *goals.search;
  }
  record.mutable_thresholds()->Assign(goals.thresholds.begin(), goals.thresholds.end());
  record.mutable_forecast()->Assign(goals.forecast.begin(), goals.forecast.end());
  return record;
}

inline void set_figure(v1::Run& run, const std::string& metric, double figure) {
  v1::Spread& spread = (*run.mutable_metrics())[metric];
  spread.set_min(figure);
  spread.set_median(figure);
  spread.set_max(figure);
}

inline v1::Run ended(v1::Run run, double figure, const std::string& metric = "discovery_time_s") {
  run.set_status(std::isinf(figure) ? v1::STATUS_INCOMPLETE : v1::STATUS_COMPLETE);
  if (std::isfinite(figure)) {
    set_figure(run, metric, figure);
  }
  return run;
}

/// A run for each figure, of point 1, point 2 and so on.
inline std::vector<v1::Run> runs_with(const std::vector<std::vector<double>>& figures,
                                      const std::string& metric = "discovery_time_s") {
  std::vector<v1::Run> runs;
  for (std::uint32_t point = 0; point < figures.size(); ++point) {
    for (std::uint32_t repetition = 0; repetition < figures[point].size(); ++repetition) {
      v1::Run run;
      run.set_id(static_cast<std::uint32_t>(runs.size()) + 1);
      run.set_point(point + 1);
      run.set_repetition(repetition + 1);
      run.set_attempt(1);
      runs.push_back(ended(run, figures[point][repetition], metric));
    }
  }
  return runs;
}

}  // namespace discobench

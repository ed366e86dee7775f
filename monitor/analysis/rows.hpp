// The tables that results export as. docs/results.md lists their columns.
#pragma once

#include <vector>
#include "monitor/results/filter.hpp"
#include "monitor/results/store.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

enum class Per : std::uint8_t {
  point,
  run,
  host,
  participant,
  step,
  interval,
  topic,
  series,
  threshold,
  forecast,
  cure
};

struct ExportOptions {
  Per per = Per::point;
  Attempts attempts = Attempts::last;  // Points always summarise the last
  Filter filter;
  bool best = false;  // Of the points that differ only in their bursts, only the fastest
};

/// The summaries of the points that the options select.
std::vector<PointSummary> selected_points(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                                          const ExportOptions& options);

/// The table per point, from each run's last attempt.
void export_points(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                   const ExportOptions& options, const TakePart& take);

/// The table per run, host, participant, step, interval or topic.
void export_runs(const Store& store, const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                 const ExportOptions& options, const TakePart& take);

}  // namespace discobench

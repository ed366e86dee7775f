// The tables that results export as. docs/results.md lists their columns.
#pragma once

#include <vector>
#include "monitor/results/series.hpp"
#include "monitor/results/store.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/results/table_writer.hpp"

namespace discobench {

enum class Per : std::uint8_t { point, run, host, participant, step, interval, series, threshold };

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
                   const ExportOptions& options, TableWriter& writer);

/// The table per run, host, participant, step or interval.
void export_runs(const Store& store, const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                 const ExportOptions& options, TableWriter& writer);

/// A row for each series that has a point in the filter: a search's limit, and the growth exponents.
void export_series(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, const Filter& filter,
                   TableWriter& writer);

}  // namespace discobench

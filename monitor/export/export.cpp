#include "monitor/export/export.hpp"

#include "monitor/analysis/rows.hpp"
#include "monitor/analysis/thresholds.hpp"

namespace discobench {

void export_table(const Store& store, const ExportOptions& options, TableWriter& writer) {
  const bool of_runs =
      options.per != Per::point && options.per != Per::series && options.per != Per::threshold;
  // The runs first: a campaign that is still being written has every point of the runs read before it.
  const std::vector<v1::Run> runs = store.runs(of_runs ? options.attempts : Attempts::last);
  const v1::Campaign campaign = store.campaign();
  if (options.per == Per::point) {
    export_points(campaign, runs, options, writer);
  } else if (options.per == Per::series) {
    export_series(campaign, runs, options.filter, writer);
  } else if (options.per == Per::threshold) {
    export_thresholds(campaign, runs, options.filter, writer);
  } else {
    export_runs(store, campaign, runs, options, writer);
  }
}

}  // namespace discobench

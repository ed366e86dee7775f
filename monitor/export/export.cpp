#include "monitor/export/export.hpp"

#include "common/error.hpp"
#include "monitor/analysis/advice/decision.hpp"
#include "monitor/analysis/forecast.hpp"
#include "monitor/analysis/series_rows.hpp"
#include "monitor/analysis/thresholds.hpp"

namespace discobench {

void export_table(const Store& store, const ExportOptions& options, const TakePart& take) {
  const bool of_runs = options.per != Per::point && options.per < Per::series;
  // The runs first: a campaign that is still being written has every point of the runs read before it.
  const std::vector<v1::Run> runs = store.runs(of_runs ? options.attempts : Attempts::last);
  const v1::Campaign campaign = store.campaign();
  if (options.per == Per::point) {
    export_points(campaign, runs, options, take);
  } else if (options.per == Per::series) {
    take(series_table(campaign, runs, options.filter));
  } else if (options.per == Per::threshold) {
    std::vector<Check> checks = check_thresholds(campaign, runs);
    std::erase_if(checks, [&](const Check& one) {
      return one.point != nullptr && !options.filter.selects(*one.point);
    });
    take(thresholds_table(campaign, checks));
  } else if (options.per == Per::forecast) {
    take(forecasts_table(campaign, runs, options.filter));
  } else if (options.per == Per::cure) {
    if (!campaign.has_advice()) {
      throw bad_input({"--per"}, "only the results of `advise` have cures", "use --per point");
    }
    take(cures_table(campaign, decide(campaign, runs)));
  } else {
    export_runs(store, campaign, runs, options, take);
  }
}

}  // namespace discobench

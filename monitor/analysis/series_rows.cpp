#include "monitor/analysis/series_rows.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/analysis/growth.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

void add_shared_keys(Table& table, const v1::Campaign& campaign, const Series& series) {
  for (const Field* key : keys_of(campaign)) {
    const Value first = value_of(series.settings(), key);
    const bool shared = std::ranges::all_of(
        series.points, [&](const v1::Point* point) { return value_of(point->settings(), key) == first; });
    table.add(column_of(key), as::field(key), only_if(shared, first));
  }
  const v1::Library& library = series.points.front()->library();
  table.add("lab", as::text, campaign.lab())
      .add("middleware_version", as::text, library.version())
      .add("middleware_build_id", as::text, library.build_id())
      .add("openssl_version", as::text, library.openssl_version())
      .add("counting", as::text, size_key(series.settings())->name())
      .add("emulated", as::flag, is_emulated(series.settings()))
      .add("clock", as::text, clock_of(series.settings()));
}

void add_limit(Table& table, const v1::Campaign& campaign, const Series& series,
               const std::vector<v1::Run>& runs) {
  const bool searched = campaign.has_search();
  const Limit limit = searched ? find_limit(series, runs, campaign.search()) : Limit{};
  const auto size = [](const std::optional<Trial>& trial) { return trial ? Cell(trial->size) : Cell(); };
  table.add("budget_s", as::figure, only_if(searched, campaign.search().budget_s()))
      .add("holds_up_to", as::number, size(limit.holds_up_to))
      .add("largest_holding", as::number, size(limit.largest_holding))
      .add("smallest_failing", as::number, size(limit.smallest_failing))
      .add("monotonic", as::flag, only_if(searched, limit.monotonic()))
      .add("finished", as::flag, only_if(searched, limit.finished))
      .add("sizes_tried", as::figure, only_if(searched, limit.sizes_tried))
      .add("remarks", as::prose, join(limit.remarks, "; "));
}

void add_growth(Table& table, const Growth& growth) {
  const bool fitted = !growth.sizes.empty();
  table.add("sizes_fitted", as::figure, growth.sizes.size())
      .add("fitted_from", as::number, fitted ? Cell(growth.sizes.front()) : Cell())
      .add("fitted_to", as::number, fitted ? Cell(growth.sizes.back()) : Cell())
      .add("saturated", as::flag, growth.saturated);
  for (const Metric& metric : metrics()) {
    const auto law = growth.laws.find(metric.name);
    const bool known = law != growth.laws.end();
    table.add(metric.name + "_exponent", as::figure, known ? Cell(law->second.exponent) : Cell())
        .add(metric.name + "_exponent_error", as::figure, known ? Cell(law->second.error) : Cell());
  }
}

}  // namespace

Table series_table(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, const Filter& filter) {
  if (is_exchange(test_of(campaign))) {
    throw bad_input({"--per"}, "only a discovery test has series", "use --per point");
  }
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  Table table;
  std::size_t count = 0;
  for (const Series& series : series_of(campaign)) {
    table.row().add("series", as::number, ++count);
    add_shared_keys(table, campaign, series);
    add_limit(table, campaign, series, runs);
    add_growth(table, growth_of(series, summaries));
    const Notices warnings = warnings_of(series, runs);
    table.add("warnings", as::prose, warnings_cell(campaign, warnings))
        .add("warning_codes", as::text, warning_codes_cell(campaign, warnings));
    if (std::ranges::none_of(series.points, [&](const v1::Point* point) { return filter.selects(*point); })) {
      table.rows.pop_back();
    }
  }
  return table;
}

}  // namespace discobench

#include "monitor/analysis/rows.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/analysis/answers.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// Values beside their columns' names, which keeps the two in step.
using Cells = std::vector<std::pair<std::string, Value>>;

Value number(std::size_t count) {
  return static_cast<double>(count);
}

void add_keys(Cells& cells, const v1::Campaign& campaign, const Series& series) {
  for (const Field* key : keys_of(campaign)) {
    const Value first = value_of(series.settings(), key);
    const bool shared = std::ranges::all_of(
        series.points, [&](const v1::Point* point) { return value_of(point->settings(), key) == first; });
    cells.emplace_back(column_of(key), shared ? first : Value{});
  }
  const v1::Library& library = series.points.front()->library();
  cells.insert(cells.end(), {{"lab", campaign.lab()},
                             {"middleware_version", library.version()},
                             {"middleware_build_id", library.build_id()},
                             {"openssl_version", library.openssl_version()},
                             {"counting", size_key(series.settings())->name()},
                             {"emulated", is_emulated(series.settings())},
                             {"clock", clock_of(series.settings())}});
}

void add_limit(Cells& cells, const v1::Campaign& campaign, const Series& series,
               const std::vector<v1::Run>& runs) {
  const bool searched = campaign.has_search();
  const Limit limit = searched ? find_limit(series, runs, campaign.search()) : Limit{};
  const auto size = [](const std::optional<Trial>& trial) { return trial ? number(trial->size) : Value{}; };
  const auto found = [&](const Value& value) { return searched ? value : Value{}; };
  cells.insert(cells.end(), {{"budget_s", found(campaign.search().budget_s())},
                             {"holds_up_to", size(limit.holds_up_to)},
                             {"largest_holding", size(limit.largest_holding)},
                             {"smallest_failing", size(limit.smallest_failing)},
                             {"monotonic", found(limit.monotonic())},
                             {"finished", found(limit.finished)},
                             {"sizes_tried", found(number(limit.sizes_tried))},
                             {"remarks", join(limit.remarks, "; ")}});
}

void add_growth(Cells& cells, const Growth& growth) {
  const bool fitted = !growth.sizes.empty();
  cells.insert(cells.end(), {{"sizes_fitted", number(growth.sizes.size())},
                             {"fitted_from", fitted ? number(growth.sizes.front()) : Value{}},
                             {"fitted_to", fitted ? number(growth.sizes.back()) : Value{}},
                             {"saturated", growth.saturated}});
  for (const Metric& metric : metrics()) {
    const auto law = growth.laws.find(metric.name);
    const bool known = law != growth.laws.end();
    cells.emplace_back(metric.name + "_exponent", known ? law->second.exponent : Value{});
    cells.emplace_back(metric.name + "_exponent_error",
                       known && law->second.error ? *law->second.error : Value{});
  }
}

}  // namespace

void export_series(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, const Filter& filter,
                   TableWriter& writer) {
  if (is_exchange(test_of(campaign))) {
    throw bad_input({"--per"}, "only a discovery test has series", "use --per point");
  }
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  std::size_t count = 0;
  for (const Series& series : series_of(campaign)) {
    Cells cells{{"series", number(++count)}};
    add_keys(cells, campaign, series);
    add_limit(cells, campaign, series, runs);
    add_growth(cells, growth_of(series, summaries));
    cells.emplace_back("warnings", warnings_cell(campaign, warnings_of(series, runs)));
    std::vector<std::string> columns;
    std::vector<Value> values;
    for (const auto& [column, value] : cells) {
      columns.push_back(column);
      values.push_back(value);
    }
    if (count == 1) {
      writer.begin(columns);
    }
    if (std::ranges::any_of(series.points, [&](const v1::Point* point) { return filter.selects(*point); })) {
      writer.row(values);
    }
  }
  writer.end();
}

}  // namespace discobench

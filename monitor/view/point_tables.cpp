// The main figures of each point: for the page, one table for each clock; for the terminal, one in all.
#include <fmt/format.h>

#include <cmath>

#include "common/schema/keys.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/view/parts.hpp"

namespace discobench {
namespace {

using Shown = std::vector<const PointSummary*>;

/// Three digits, or all that stand before the point.
std::string with_three_digits(double number) {
  const int decimals =
      number == 0 ? 0 : std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(number)))), 0, 3);
  return fmt::format("{:.{}f}", number, decimals);
}

template <typename Cell>
void add_column(v1::Table& table, const Shown& points, const std::string& title, Cell cell_of) {
  table.add_columns()->set_title(title);
  for (int row = 0; row < std::ssize(points); ++row) {
    (row < table.rows_size() ? table.mutable_rows(row) : table.add_rows())->add_cells(cell_of(*points[row]));
  }
}

v1::Table keys_table(const ViewSource& source, const Shown& points, bool with_clock) {
  v1::Table table;
  add_column(table, points, "point", [](const PointSummary& one) { return std::to_string(one.point->id()); });
  for (const Field* key : source.axes) {
    add_column(table, points, column_of(key),
               [&](const PointSummary& one) { return to_text(value_of(one.point->settings(), key)); });
  }
  if (std::ranges::any_of(points,
                          [](const PointSummary* one) { return !one->point->batched_by().empty(); })) {
    add_column(table, points, "batched_by", [](const PointSummary& one) { return one.point->batched_by(); });
  }
  if (with_clock) {
    add_column(table, points, "clock",
               [](const PointSummary& one) { return clock_of(one.point->settings()); });
  }
  add_column(table, points, "complete", [&](const PointSummary& one) {
    const std::uint32_t planned = source.campaign.has_search() ? 0 : one.point->settings().repetitions();
    const std::uint32_t settled = one.runs + one.runs_skipped;
    return one.skipped() ? "skipped"
                         : fmt::format("{}/{}{}", one.runs_complete, one.runs,
                                       planned > settled ? fmt::format(", {} to do", planned - settled) : "");
  });
  return table;
}

/// The unit in which the medians read best.
v1::View::Unit unit_for(const Metric& metric, const Shown& points) {
  const std::vector<v1::View::Unit> units = units_of(metric.options);
  std::size_t rung = 0;
  for (const PointSummary* one : points) {
    const auto found = one->metrics.find(metric.name);
    while (found != one->metrics.end() && rung + 1 < units.size() &&
           found->second.median() >= units[rung + 1].size()) {
      ++rung;
    }
  }
  return units[rung];
}

void add_figure_columns(v1::Table& table, const Shown& points, const Metric& metric, const std::string& title,
                        double unit) {
  const bool single = metric.is_single();
  for (const auto& part :
       {std::pair{"min", &v1::Spread::min}, {"median", &v1::Spread::median}, {"max", &v1::Spread::max}}) {
    if (single && part.second != &v1::Spread::median) {
      continue;
    }
    int row = 0;
    add_column(table, points, single ? title : part.first, [&](const PointSummary& one) {
      const auto found = one.metrics.find(metric.name);
      const bool known = found != one.metrics.end();
      const double figure = known ? (found->second.*part.second)() : 0;
      table.mutable_rows(row++)->add_exact(known ? to_text(figure) : "");
      return !known                                       ? ""
             : figure / unit == std::floor(figure / unit) ? to_text(figure / unit)
                                                          : with_three_digits(figure / unit);
    });
    v1::Table::Column& column = *table.mutable_columns()->rbegin();
    column.set_group(single ? "" : title);
    column.set_name(single ? metric.name : metric.name + "_" + part.first);
    column.set_numeric(true);
  }
}

v1::Table terminal_table(const ViewSource& source, const Shown& points, bool with_clock) {
  v1::Table table = keys_table(source, points, with_clock);
  table.set_title(source.campaign.name() + " on " + source.campaign.lab());
  const bool by_process = cost_bearer(source.campaign) == "process";
  table.set_note(
      std::string(source.test == v1::TEST_LATENCY      ? "Latency in microseconds, as half the round trip"
                  : source.test == v1::TEST_THROUGHPUT ? "Throughput at the receiver"
                  : by_process
                      ? "Discovery time over a run's participants, and bytes until then and resident memory "
                        "over its processes"
                      : "Discovery time, bytes until then and resident memory, over a run's participants") +
      "; medians of the runs.");
  for (const Metric& metric : metrics(source.test)) {
    const std::string& title = metric.options.brief();
    if (!title.empty() && applies(metric.options.brief_only(), source.test)) {
      const v1::View::Unit unit = unit_for(metric, points);
      const bool own_unit = metric.is_single();
      add_figure_columns(table, points, metric, own_unit ? title : title + " (" + unit.name() + ")",
                         own_unit ? 1 : unit.size());
    }
  }
  return table;
}

}  // namespace

void add_point_tables(const ViewSource& source, v1::View& view) {
  TableCollector exported;
  export_points(source.campaign, source.runs, {}, exported);
  Shown all;
  std::map<std::string, Shown> by_clock;
  std::map<std::string, std::vector<std::vector<Value>>> rows;
  for (const PointSummary& summary : source.summaries) {
    const std::string clock = clock_of(summary.point->settings());
    rows[clock].push_back(std::move(exported.rows[all.size()]));
    by_clock[clock].push_back(all.emplace_back(&summary));
  }
  *view.mutable_summary() = terminal_table(source, all, by_clock["real"].size() < all.size());
  for (const std::string clock : clock_names) {
    const Shown& points = by_clock[clock];
    if (points.empty()) {
      continue;
    }
    const bool real = clock == "real";
    v1::Table& table = *view.add_point_tables() = keys_table(source, points, false);
    table.set_key(real ? "points" : clock + "-points");
    table.set_title(real ? "Points" : "Points on the " + clock + " clock");
    table.set_note("Each figure is the median over the point's runs. The CSV has every column, unrounded.");
    table.set_csv(csv_of(exported.columns, rows[clock]));
    for (const Metric& metric : metrics(source.test)) {
      if (metric.options.main()) {
        const v1::View::Unit unit = unit_for(metric, points);
        add_figure_columns(
            table, points, metric,
            fmt::format("{} ({}{})", metric.options.label(), real ? "" : clock + ", ", unit.name()),
            unit.size());
      }
    }
    for (int row = 0; row < table.rows_size(); ++row) {
      table.mutable_rows(row)->set_stalled(points[row]->runs_complete < points[row]->runs);
      table.mutable_rows(row)->set_saturated(points[row]->runs_saturated > 0);
      table.mutable_rows(row)->set_remark(remark_of(points[row]->reason, points[row]->causes));
    }
  }
}

}  // namespace discobench

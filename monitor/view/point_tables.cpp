#include "monitor/view/point_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "common/schema/keys.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/table/card.hpp"
#include "monitor/table/formats.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

using Shown = std::vector<const PointSummary*>;

/// Three digits, or all that stand before the point.
std::string with_three_digits(double number) {
  const int decimals =
      number == 0 ? 0 : std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(number)))), 0, 3);
  return fmt::format("{:.{}f}", number, decimals);
}

std::string completion_in(const ViewSource& source, const PointSummary& one) {
  const std::uint32_t planned = source.campaign.has_search() ? 0 : one.point->settings().repetitions();
  const std::uint32_t settled = one.runs + one.runs_skipped;
  return one.skipped() ? "skipped"
                       : fmt::format("{}/{}{}", one.runs_complete, one.runs,
                                     planned > settled ? fmt::format(", {} to do", planned - settled) : "");
}

/// The unit in which the medians read best.
v1::View::Unit unit_for(const Metric& metric, const Shown& points) {
  const std::vector<v1::View::Unit> units = units_of(as::metric(metric.options));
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

/// A metric, in one unit for all rows.
struct ScaledMetric {
  const Metric* metric;
  std::string title;
  double unit;
};

void add_scaled(Table& table, const PointSummary& point, const ScaledMetric& shown) {
  const Metric& metric = *shown.metric;
  ColumnType type = as::metric(metric.options);
  type.kind = ColumnType::Kind::scaled;
  const auto cell = [&, found = point.metrics.find(metric.name)](auto statistic) {
    if (found == point.metrics.end()) {
      return Cell();
    }
    const double figure = (found->second.*statistic)();
    const double scaled = figure / shown.unit;
    return Cell(figure, scaled == std::floor(scaled) ? to_text(scaled) : with_three_digits(scaled));
  };
  if (metric.is_single()) {
    table.add({metric.name, shown.title}, type, cell(&v1::Spread::median));
  } else {
    table.add({metric.name + "_min", "min", shown.title}, type, cell(&v1::Spread::min))
        .add({metric.name + "_median", "median", shown.title}, type, cell(&v1::Spread::median))
        .add({metric.name + "_max", "max", shown.title}, type, cell(&v1::Spread::max));
  }
}

Table points_table(const ViewSource& source, const Shown& points, const std::vector<ScaledMetric>& figures,
                   bool with_clock) {
  const bool batched =
      std::ranges::any_of(points, [](const PointSummary* one) { return !one->point->batched_by().empty(); });
  Table table;
  for (const PointSummary* one : points) {
    const v1::Settings& settings = one->point->settings();
    table.row().add("point", as::number, one->point->id());
    for (const Field* key : source.axes) {
      table.add(column_of(key), as::field(key), value_of(settings, key));
    }
    if (batched) {
      table.add("batched_by", as::text, one->point->batched_by());
    }
    if (with_clock) {
      table.add("clock", as::text, clock_of(settings));
    }
    table.add("complete", as::text, completion_in(source, *one));
    for (const ScaledMetric& figure : figures) {
      add_scaled(table, *one, figure);
    }
    Table::Row& row = table.rows.back();
    row.stalled = one->runs_complete < one->runs;
    row.saturated = one->runs_saturated > 0;
    row.remark = remark_of(one->reason, one->causes);
  }
  return table;
}

/// The export per point, in a part for each clock.
std::map<std::string, std::ostringstream> csv_by_clock(const ViewSource& source) {
  std::map<std::string, std::ostringstream> texts;
  std::map<std::string, Exporter> exporters;
  export_points(source.campaign, source.runs, {}, [&](const Table& part) {
    if (!part.rows.empty()) {
      const std::string clock = to_text(part.at(0, "clock"));
      exporters.try_emplace(clock, Format::csv, texts[clock]).first->second(part);
    }
  });
  return texts;
}

}  // namespace

Table brief_points_table(const ViewSource& source) {
  Shown points;
  bool with_clock = false;
  for (const PointSummary& summary : source.summaries) {
    points.push_back(&summary);
    with_clock = with_clock || clock_of(summary.point->settings()) != "real";
  }
  std::vector<ScaledMetric> figures;
  for (const Metric& metric : metrics(source.test)) {
    const std::string& title = metric.options.brief();
    if (!title.empty() && applies(metric.options.brief_only(), source.test)) {
      const v1::View::Unit unit = unit_for(metric, points);
      figures.push_back(metric.is_single()
                            ? ScaledMetric{&metric, title, 1}
                            : ScaledMetric{&metric, title + " (" + unit.name() + ")", unit.size()});
    }
  }
  Table table = points_table(source, points, figures, with_clock);
  table.title = source.campaign.name() + " on " + source.campaign.lab();
  const bool by_process = cost_bearer(source.campaign) == "process";
  table.note =
      std::string(source.test == v1::TEST_LATENCY      ? "Latency in microseconds, as half the round trip"
                  : source.test == v1::TEST_THROUGHPUT ? "Throughput at the receiver"
                  : by_process
                      ? "Discovery time over a run's participants, and bytes until then and resident memory "
                        "over its processes"
                      : "Discovery time, bytes until then and resident memory, over a run's participants") +
      "; medians of the runs.";
  return table;
}

Table headline_table(const ViewSource& source) {
  Shown points;
  std::ranges::transform(source.summaries, std::back_inserter(points),
                         [](const PointSummary& one) { return &one; });
  const bool with_clock = std::ranges::any_of(
      points, [](const PointSummary* one) { return is_emulated(one->point->settings()); });
  const Table lead = points_table(source, points, {}, with_clock);
  Table table{source.campaign.name() + " on " + source.campaign.lab()};
  for (std::size_t row = 0; row < points.size(); ++row) {
    table.row();
    for (std::size_t place = 0; place < lead.columns.size(); ++place) {
      table.add(lead.columns[place].name, lead.columns[place].type, lead.rows[row].cells[place]);
    }
    for (const auto& [name, title] : {std::pair{"discovery_time_s", "time"},
                                      {"network_bytes", "network"},
                                      {"bytes_sent", "each one sent"},
                                      {"rss_bytes", "each one's memory"}}) {
      const Metric& metric = *find_metric(name);
      const auto found = points[row]->metrics.find(name);
      table.add(title, as::metric(metric.options),
                found == points[row]->metrics.end() ? Cell() : Cell(metric.headline(found->second)));
    }
  }
  return table;
}

void add_point_tables(const ViewSource& source, v1::View& view) {
  std::map<std::string, Shown> by_clock;
  for (const PointSummary& summary : source.summaries) {
    by_clock[clock_of(summary.point->settings())].push_back(&summary);
  }
  const std::map<std::string, std::ostringstream> csv = csv_by_clock(source);
  for (const std::string clock : clock_names) {
    const Shown& points = by_clock[clock];
    if (points.empty()) {
      continue;
    }
    const bool real = clock == "real";
    std::vector<ScaledMetric> figures;
    for (const Metric& metric : metrics(source.test)) {
      if (metric.options.main()) {
        const v1::View::Unit unit = unit_for(metric, points);
        figures.push_back(
            {&metric, fmt::format("{} ({}{})", metric.options.label(), real ? "" : clock + ", ", unit.name()),
             unit.size()});
      }
    }
    Table table = points_table(source, points, figures, false);
    table.title = real ? "Points" : "Points on the " + clock + " clock";
    table.note = "Each figure is the median over the point's runs. The CSV has every column, unrounded.";
    table.csv = csv.at(clock).str();
    *view.add_point_tables() = card_of(real ? "points" : clock + "-points", table);
  }
}

}  // namespace discobench

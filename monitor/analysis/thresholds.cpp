#include "monitor/analysis/thresholds.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/analysis/series_rows.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// A threshold is on the very figure that users see in the export.
std::optional<double> figure_at(const Table& table, std::size_t row, const std::string& column) {
  const Value value = table.at(row, column);
  const double* number = std::get_if<double>(&value);
  return number == nullptr ? std::nullopt : std::optional(*number);
}

bool is_of_a_series(const std::string& column) {
  return column.ends_with("_exponent") || column == "holds_up_to" || column == "largest_holding" ||
         column == "smallest_failing";
}

/// Whether the point's time has a wide spread, over which this figure is on both sides of its limit.
bool is_undecided(const v1::Threshold& threshold, const PointSummary& summary,
                  const std::vector<v1::Run>& runs) {
  const std::string& column = threshold.column();
  const Metric* metric = find_metric(column);
  if (!summary.time_spread || !summary.time_spread->is_wide || metric == nullptr) {
    return false;
  }
  std::set<bool> sides;
  if (column == "discovery_time_s_worst") {
    sides = {is_within(threshold, summary.worst_time_s.value_or(infinity)),
             is_within(threshold, summary.time_spread->high_s)};
    return sides.size() > 1;
  }
  if (column == "discovery_time_s_max") {
    sides = {is_within(threshold, summary.time_spread->low_s),
             is_within(threshold, summary.time_spread->high_s)};
  }
  for (const v1::Run& run : runs) {
    if (run.point() != summary.point->id() || !is_finding(run)) {
      continue;
    }
    if (const std::optional<double> figure = figure_in(run, column); figure && std::isfinite(time_of(run))) {
      sides.insert(is_within(threshold, *figure));
    } else if (metric->options.window() == v1::Metric::TIME) {
      sides.insert(is_within(threshold, infinity));
    }
  }
  return sides.size() > 1;
}

std::set<const v1::Point*> holding(const v1::Campaign& campaign, const std::vector<Series>& all,
                                   const std::vector<v1::Run>& runs, std::vector<const Series*>& without) {
  std::set<const v1::Point*> points;
  for (const Series& series : all) {
    const std::size_t before = points.size();
    for (const Trial& trial : trials_of(series, runs, campaign.search())) {
      if (trial.outcome == Outcome::holds) {
        points.insert(trial.point);
      }
    }
    if (points.size() == before) {
      without.push_back(&series);
    }
  }
  return points;
}

}  // namespace

bool Check::met() const {
  return figure && !undecided && is_within(threshold, *figure);
}

std::string Check::verdict() const {
  return undecided ? "undecided" : met() ? "met" : figure ? "not met" : "missing";
}

std::vector<std::string> threshold_columns(const v1::Settings& settings, bool search) {
  v1::Campaign campaign;
  *campaign.add_points()->mutable_settings() = settings;
  Table points;
  export_points(campaign, {}, {}, gather_in(points));
  std::vector<std::string> columns;
  for (const Table::Column& column : points.columns) {
    const std::string& name = column.name;
    if (name.starts_with("runs") || name == "peers_lost" || name == "matches_lost" ||
        find_metric(name) != nullptr) {
      columns.push_back(name);
    }
  }
  const Table series = is_exchange(settings.test()) ? Table() : series_table(campaign, {});
  for (const Table::Column& column : series.columns) {
    if (search ? is_of_a_series(column.name) : column.name.ends_with("_exponent")) {
      columns.push_back(column.name);
    }
  }
  return columns;
}

std::vector<Check> check_thresholds(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  if (campaign.thresholds().empty()) {
    return {};
  }
  const std::vector<Series> all = series_of(campaign);
  const std::vector<const Field*> axes = axes_of(campaign);
  Table points;
  export_points(campaign, runs, {}, gather_in(points));
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  Table series;
  if (std::ranges::any_of(campaign.thresholds(), is_of_a_series, &v1::Threshold::column)) {
    series = series_table(campaign, runs);
  }
  std::vector<const Series*> failing;
  const auto held =
      campaign.has_search() ? holding(campaign, all, runs, failing) : std::set<const v1::Point*>();

  std::vector<Check> checks;
  for (const v1::Threshold& threshold : campaign.thresholds()) {
    if (is_of_a_series(threshold.column())) {
      for (std::size_t row = 0; row < all.size(); ++row) {
        checks.push_back({threshold, all[row].title(), nullptr, figure_at(series, row, threshold.column()),
                          warnings_of(all[row], runs)});
      }
      continue;
    }
    for (std::size_t row = 0; row < points.rows.size(); ++row) {
      const v1::Point& point =
          campaign.points().at(static_cast<int>(figure_at(points, row, "point").value()) - 1);
      if (!campaign.has_search() || held.contains(&point)) {
        checks.push_back({threshold, describe(point.settings(), axes) + clock_remark(point.settings()),
                          &point, figure_at(points, row, threshold.column()), summaries[row].warnings});
        checks.back().undecided = checks.back().figure && is_undecided(threshold, summaries[row], runs);
      }
    }
    for (const Series* one : failing) {
      checks.push_back({threshold, one->title()});
    }
  }
  return checks;
}

std::string describe_limits(const v1::Threshold& threshold) {
  std::vector<std::string> parts;
  if (threshold.has_min()) {
    parts.push_back(">= " + format_figure(threshold.column(), threshold.min()));
  }
  if (threshold.has_max()) {
    parts.push_back("<= " + format_figure(threshold.column(), threshold.max()));
  }
  return join(parts, " and ");
}

std::string describe_figure(const Check& check) {
  const std::string& column = check.threshold.column();
  const std::string text = format_figure(column, check.figure.value());
  const bool looks_equal = text == format_figure(column, check.threshold.min()) ||
                           text == format_figure(column, check.threshold.max());
  return !is_within(check.threshold, *check.figure) && looks_equal ? format_number(*check.figure) : text;
}

Table thresholds_table(const v1::Campaign& campaign, const std::vector<Check>& checks) {
  return tabulate(checks, [&](Table& table, const Check& check) {
    const v1::Threshold& threshold = check.threshold;
    table.add("point", as::number, check.point == nullptr ? Cell() : Cell(check.point->id()))
        .add("for", as::text, check.subject)
        .add("column", as::text, threshold.column())
        .add("min", as::figure, only_if(threshold.has_min(), threshold.min()))
        .add("max", as::figure, only_if(threshold.has_max(), threshold.max()))
        .add("figure", as::figure, check.figure)
        .add("verdict", as::text, check.verdict())
        .add("warnings", as::prose, warnings_cell(campaign, check.warnings))
        .add("warning_codes", as::text, warning_codes_cell(campaign, check.warnings));
  });
}

}  // namespace discobench

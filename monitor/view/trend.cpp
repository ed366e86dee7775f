// A trend as people and spreadsheets see it.
#include <fmt/chrono.h>

#include <cmath>

#include "common/text.hpp"
#include "monitor/view/parts.hpp"

namespace discobench {
namespace {

v1::Metric unit_of(const Criterion& criterion) {
  v1::Metric share;
  share.set_unit(v1::Metric::PERCENT);
  share.set_label("Runs that stalled");
  return criterion.metric == nullptr ? share : criterion.metric->options;
}

bool has_figure(const Track::Entry& entry) {
  return entry.sample.median && std::isfinite(*entry.sample.median);
}

std::string figure_at(const Track& track, const Track::Entry& entry) {
  if (!entry.sample.median) {
    return "";
  }
  return has_figure(entry) ? format_figure(unit_of(track.criterion), *entry.sample.median) : "stalled";
}

std::string verdict_at(const Track::Entry& entry) {
  return entry.finding ? word_for(entry.finding->change) : "";
}

Value ratio_at(const Track::Entry& entry, double Interval::* part) {
  return entry.finding && entry.finding->ratio && std::isfinite((*entry.finding->ratio).*part)
             ? Value((*entry.finding->ratio).*part)
             : Value{};
}

std::string date_of(const NamedSide& result) {
  return fmt::format("{:%Y-%m-%d %H:%M}",
                     fmt::gmtime(static_cast<std::time_t>(result.side.campaign->started_unix_s())));
}

void say_changes(const Trend& trend, const std::vector<NamedSide>& results, v1::View& view) {
  constexpr int most_changes = 6;
  std::size_t changes = 0;
  std::size_t open = 0;
  std::size_t judged = 0;
  for (const Track& track : trend.tracks) {
    for (const Track::Entry& entry : track.entries) {
      const std::string verdict = verdict_at(entry);
      judged += verdict.empty() || verdict == "too few" ? 0 : 1;
      open += verdict == "too few" || verdict == "inconclusive" ? 1 : 0;
      if ((verdict == "worse" || verdict == "better") && changes++ < most_changes) {
        const auto level = std::ranges::find(track.entries, entry.against, &Track::Entry::result);
        say(view,
            fmt::format("At {}, {} got {} for {}: from {} to {}.", results[entry.result].name,
                        track.criterion.column, verdict, track.point, figure_at(track, *level),
                        figure_at(track, entry)),
            verdict == "worse" ? "bad" : "good");
      }
    }
  }
  if (judged == 0) {
    say(view,
        open == 0 ? "No verdict: no two results have a point in common."
                  : "No verdict: there are too few runs.",
        "warn");
  } else if (changes == 0) {
    say(view, "No change was found.");
  } else if (changes > most_changes) {
    say(view, fmt::format("The table has {} more.", count_of(changes - most_changes, "change")));
  }
  if (open > 0) {
    say(view, fmt::format("{} would take more repetitions to tell.", count_of(open, "row")), "warn");
  }
}

}  // namespace

void export_trend(const Trend& trend, const std::vector<NamedSide>& results, TableWriter& writer) {
  writer.begin({"point", "metric", "result", "started_unix_s", "runs", "median", "against", "ratio",
                "ratio_low", "ratio_high", "verdict"});
  for (const Track& track : trend.tracks) {
    for (const Track::Entry& entry : track.entries) {
      const NamedSide& result = results[entry.result];
      writer.row({track.point, track.criterion.column, result.name, result.side.campaign->started_unix_s(),
                  static_cast<double>(entry.sample.runs),
                  has_figure(entry) ? Value(*entry.sample.median) : Value{},
                  entry.finding ? results[entry.against].name : Value{}, ratio_at(entry, &Interval::estimate),
                  ratio_at(entry, &Interval::low), ratio_at(entry, &Interval::high), verdict_at(entry)});
    }
  }
  writer.end();
}

v1::View view_of(const Trend& trend, const std::vector<NamedSide>& results) {
  v1::View view;
  view.set_name(results.back().side.campaign->name());
  view.set_test("trend");
  view.set_about(fmt::format("trend over {}, from {} to {}", count_of(results.size(), "result"),
                             results.front().name, results.back().name));
  view.set_caption(view.name() + ": " + view.about() + ".");
  view.mutable_warnings()->Assign(trend.warnings.begin(), trend.warnings.end());
  say_changes(trend, results, view);
  Answer table{
      "Where did it change?",
      "Medians of the runs; the ratio is the median over all pairs of runs. "
      "Each result is held against the one at which the figure last changed, with 95% "
      "confidence for each row.",
      {"point", "metric", "result", "started (UTC)", "runs", "median", "against", "ratio", "verdict"}};
  for (const Track& track : trend.tracks) {
    v1::View::Trend& chart = *view.add_trends();
    chart.set_title(track.criterion.column);
    chart.set_point(track.point);
    std::ranges::copy(units_of(unit_of(track.criterion)), RepeatedFieldBackInserter(chart.mutable_units()));
    for (const Track::Entry& entry : track.entries) {
      const NamedSide& result = results[entry.result];
      const Value ratio = ratio_at(entry, &Interval::estimate);
      const std::string verdict = verdict_at(entry);
      table.rows.push_back({track.point, track.criterion.column, result.name, date_of(result),
                            static_cast<double>(entry.sample.runs), figure_at(track, entry),
                            entry.finding ? results[entry.against].name : "",
                            ratio == Value{} ? "" : fmt::format("{:.2f}", std::get<double>(ratio)), verdict});
      v1::View::Trend::Entry& mark = *chart.add_entries();
      mark.set_label(result.name);
      mark.set_figure(has_figure(entry) ? as_exported(*entry.sample.median) : std::nan(""));
      mark.set_change(verdict == "worse" || verdict == "better" ? verdict : "");
      mark.set_detail(
          figure_at(track, entry) +
          (entry.finding ? fmt::format(": {}, against {}", verdict, results[entry.against].name) : ""));
    }
  }
  export_trend(trend, results, table.saved);
  *view.add_answers() = table_of("trend", table);
  return view;
}

}  // namespace discobench

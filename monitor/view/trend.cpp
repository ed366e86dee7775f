#include "monitor/view/trend.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "common/text.hpp"
#include "monitor/table/card.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

bool has_figure(const Track::Entry& entry) {
  return entry.sample.median && std::isfinite(*entry.sample.median);
}

std::string figure_at(const Track& track, const Track::Entry& entry) {
  if (!entry.sample.median) {
    return "";
  }
  return has_figure(entry) ? track.criterion.type().format(*entry.sample.median) : "stalled";
}

std::string verdict_at(const Track::Entry& entry) {
  return entry.finding ? word_for(entry.finding->change) : "";
}

bool has_changed(const Track::Entry& entry) {
  return entry.finding && (entry.finding->change == Change::worse || entry.finding->change == Change::better);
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
      if (!entry.finding) {
        continue;
      }
      const Change change = entry.finding->change;
      judged += change == Change::too_few ? 0 : 1;
      open += change == Change::too_few || change == Change::inconclusive ? 1 : 0;
      if (has_changed(entry) && changes++ < most_changes) {
        const auto level = std::ranges::find(track.entries, entry.against, &Track::Entry::result);
        say(view,
            fmt::format("At {}, {} got {} for {}: from {} to {}.", results[entry.result].name,
                        track.criterion.column, word_for(change), track.point, figure_at(track, *level),
                        figure_at(track, entry)),
            tone_of(change));
      }
    }
  }
  if (judged == 0) {
    say(view,
        open == 0 ? "No verdict: no two results have a point in common."
                  : "No verdict: there are too few runs.",
        Tone::warn);
  } else if (changes == 0) {
    say(view, "No change was found.");
  } else if (changes > most_changes) {
    say(view, fmt::format("The table has {} more.", count_of(changes - most_changes, "change")));
  }
  if (open > 0) {
    say(view, fmt::format("{} would take more repetitions to tell.", count_of(open, "row")), Tone::warn);
  }
}

}  // namespace

Table trend_table(const Trend& trend, const std::vector<NamedSide>& results) {
  Table table{"Where did it change?",
              "Medians of the runs; the ratio is the median over all pairs of runs. "
              "Each result is held against the one at which the figure last changed, with 95% "
              "confidence for each row."};
  for (const Track& track : trend.tracks) {
    for (const Track::Entry& entry : track.entries) {
      const NamedSide& result = results[entry.result];
      const Value ratio = ratio_at(entry, &Interval::estimate);
      table.row(entry.finding ? tone_of(entry.finding->change) : Tone::none)
          .add("point", as::text, track.point)
          .add("metric", as::text, track.criterion.column)
          .add("result", as::text, result.name)
          .add({"started_unix_s", "started (UTC)"}, as::number,
               {result.side.campaign->started_unix_s(), date_of(result)})
          .add("runs", as::number, entry.sample.runs)
          .add("median", as::figure,
               {has_figure(entry) ? Value(*entry.sample.median) : Value{}, figure_at(track, entry)})
          .add("against", as::text, entry.finding ? results[entry.against].name : Cell())
          .add("ratio", as::figure,
               {ratio, ratio == Value{} ? "" : fmt::format("{:.2f}", std::get<double>(ratio))})
          .add(for_export("ratio_low"), as::figure, ratio_at(entry, &Interval::low))
          .add(for_export("ratio_high"), as::figure, ratio_at(entry, &Interval::high))
          .add("verdict", as::text, verdict_at(entry));
    }
  }
  return table;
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
  for (const Track& track : trend.tracks) {
    v1::View::Trend& chart = *view.add_trends();
    chart.set_title(track.criterion.column);
    chart.set_point(track.point);
    std::ranges::copy(units_of(track.criterion.type()), RepeatedFieldBackInserter(chart.mutable_units()));
    for (const Track::Entry& entry : track.entries) {
      v1::View::Trend::Entry& mark = *chart.add_entries();
      mark.set_label(results[entry.result].name);
      mark.set_figure(has_figure(entry) ? as_exported(*entry.sample.median) : std::nan(""));
      mark.set_stalled(entry.sample.median && !has_figure(entry));
      mark.set_tone(class_of(has_changed(entry) ? tone_of(entry.finding->change) : Tone::none));
      mark.set_detail(figure_at(track, entry) +
                      (entry.finding
                           ? fmt::format(": {}, against {}", verdict_at(entry), results[entry.against].name)
                           : ""));
    }
  }
  *view.add_answers() = card_of("trend", trend_table(trend, results));
  return view;
}

}  // namespace discobench

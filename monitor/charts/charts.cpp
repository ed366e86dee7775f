#include "monitor/charts/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/schema/field.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using ViewSeries = v1::View::Series;
using ViewMark = ViewSeries::Mark;

/// Puts the figures in the unit in which the largest reads best, and names that and the clock.
void choose_unit(Chart& chart, const google::protobuf::RepeatedPtrField<v1::View::Unit>& units,
                 const std::string& clock) {
  double largest = 0;
  for (const Trace& trace : chart.traces) {
    for (const Trace::Dot& dot : trace.dots) {
      largest = std::fmax(largest, trace.kind == Trace::Kind::band ? 0 : dot.high);
    }
  }
  v1::View::Unit unit = units.at(0);
  std::ranges::for_each(units, [&](const v1::View::Unit& one) { unit = largest >= one.size() ? one : unit; });
  for (Trace& trace : chart.traces) {
    for (Trace::Dot& dot : trace.dots) {
      dot = trace.kind == Trace::Kind::band ? dot
                                            : Trace::Dot{dot.x, dot.y / unit.size(), dot.low / unit.size(),
                                                         dot.high / unit.size(), dot.hollow};
    }
  }
  std::vector<std::string> words{clock == "real" ? "" : clock, unit.name()};
  std::erase(words, "");
  chart.y_title += words.empty() ? "" : " (" + join(words, ", ") + ")";
  chart.title += clock == "real" ? "" : " (" + clock + ")";
}

class PlotCharts {
 public:
  PlotCharts(const v1::View& view, const v1::View::Plot& plot, std::map<std::string, Chart>& charts)
      : view_(view), plot_(plot), charts_(charts) {}

  /// Each metric, for the series of one panel.
  void add_metrics(const std::string& panel, const std::string& suffix) {
    for (int metric = 0; metric < view_.metrics_size(); ++metric) {
      const v1::View::Metric& about = view_.metrics(metric);
      Chart chart = begin(about.label(), about.label());
      chart.notes = {
          about.each().empty()
              ? "Median of the runs."
              : fmt::format("Median of the runs. Solid: the median {}. Dashed: the minimum and the maximum.",
                            about.each()),
          panel};
      bool is_measured = false;
      for (const ViewSeries& series : plot_.series()) {
        if (series.panel() == panel || series.panel().empty()) {
          is_measured = (add_series(series, metric, chart) && !series.published()) || is_measured;
        }
      }
      if (is_measured) {
        explain_marks(chart);
        finish(about.name() + suffix, std::move(chart), about.units());
      }
    }
  }

  void add_breakdowns(const ViewSeries& series, const std::string& suffix) {
    Chart classes = begin("Bytes sent, by class of traffic", "Bytes sent");
    Chart phases = begin("Time by phase", "Time");
    classes.notes = {"Of each class, the median. " + series.name()};
    phases.notes = {"From the start, for the median participant. " + series.name()};
    std::ranges::transform(series.marks(), std::back_inserter(classes.categories),
                           [](const ViewMark& mark) { return to_text(mark.x()); });
    std::vector<double> stacked(series.marks_size());
    const v1::View::Metric* of_bytes = nullptr;
    for (int metric = 0, kinds = 0; metric < view_.metrics_size(); ++metric) {
      const v1::View::Metric& about = view_.metrics(metric);
      if (Trace line = trace_of(series, metric, 1); !about.milestone().empty() && has_figures(line)) {
        phases.traces.push_back({Trace::Kind::line, about.milestone(),
                                 static_cast<std::uint32_t>(phases.traces.size()), line.dots});
      }
      Trace bars{Trace::Kind::bar, about.traffic_class(),
                 static_cast<std::uint32_t>(about.traffic_class().empty() ? 0 : kinds++)};
      for (std::size_t place = 0; place < stacked.size() && !bars.label.empty(); ++place) {
        if (const double bytes = figure_of(series.marks(static_cast<int>(place)), metric, 1); bytes > 0) {
          bars.dots.push_back({static_cast<double>(place), bytes, stacked[place], stacked[place] + bytes});
          stacked[place] += bytes;
        }
      }
      if (!bars.dots.empty()) {
        classes.traces.push_back(bars);
        of_bytes = &about;
      }
    }
    classes.log_y = false;
    finish("phases" + suffix, std::move(phases), view_.metrics(0).units());
    if (of_bytes != nullptr) {
      finish("classes" + suffix, std::move(classes), of_bytes->units());
    }
  }

  /// Of its largest complete run, or else of its largest.
  void add_run(const ViewSeries& series, const std::string& suffix) {
    const v1::View::Run* chosen = nullptr;
    for (const ViewMark& mark : series.marks()) {
      for (const v1::View::Run& run : view_.runs()) {
        chosen =
            run.point() == point_at(mark).id() && (run.complete() || chosen == nullptr || !chosen->complete())
                ? &run
                : chosen;
      }
    }
    if (chosen != nullptr) {
      add_hosts(*chosen, suffix);
      std::ranges::for_each(chosen->timeline(), [&](const v1::RunTimeline& timeline) {
        add_timeline(*chosen, timeline, suffix);
      });
    }
  }

 private:
  [[nodiscard]] Chart begin(const std::string& title, const std::string& y_title) const {
    return {.title = title,
            .x_title = plot_.x_title(),
            .y_title = y_title,
            .log_x = plot_.log_x(),
            .log_y = plot_.log_y()};
  }

  void finish(std::string name, Chart chart,
              const google::protobuf::RepeatedPtrField<v1::View::Unit>& units) {
    if (std::ranges::any_of(chart.traces, has_figures)) {
      choose_unit(chart, units, plot_.clock());
      chart.notes.push_back(view_.caption());
      name += (plot_.clock() == "real" ? "" : "-" + plot_.clock()) + (plot_.best() ? "-best" : "");
      std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '-');
      charts_[replace_all(name, "--", "-")] = std::move(chart);
    }
  }

  [[nodiscard]] const v1::View::Point& point_at(const ViewMark& mark) const {
    return view_.points(static_cast<int>(mark.point()));
  }
  [[nodiscard]] double figure_of(const ViewMark& mark, int metric, int statistic) const {
    return point_at(mark).figures((3 * metric) + statistic);
  }

  static bool has_figures(const Trace& trace) {
    return std::ranges::any_of(trace.dots, [](const Trace::Dot& dot) { return std::isfinite(dot.y); });
  }

  [[nodiscard]] Trace trace_of(const ViewSeries& series, int metric, int statistic) const {
    Trace trace{statistic != 1       ? Trace::Kind::bound
                : series.published() ? Trace::Kind::published
                                     : Trace::Kind::line,
                statistic == 1 ? series.name() : "", series.colour()};
    for (const ViewMark& mark : series.marks()) {
      if (const double figure = figure_of(mark, metric, statistic);
          series.published() ? std::isfinite(figure) : point_at(mark).runs() > 0) {
        trace.dots.push_back({.x = mark.x(), .y = figure, .hollow = point_at(mark).runs_saturated() > 0});
      }
    }
    return trace;
  }

  /// Whether it has any figure.
  bool add_series(const ViewSeries& series, int metric, Chart& chart) const {
    const std::array traces{trace_of(series, metric, 0), trace_of(series, metric, 1),
                            trace_of(series, metric, 2)};
    Trace crosses{Trace::Kind::cross, "", series.colour()};
    for (const ViewMark& mark : series.marks()) {
      if (point_at(mark).runs_complete() < point_at(mark).runs()) {
        crosses.dots.push_back({mark.x(), figure_of(mark, metric, 1)});
      }
    }
    const bool has_any = std::ranges::any_of(traces, has_figures);
    if (has_any || !crosses.dots.empty()) {
      chart.traces.insert(chart.traces.end(), {traces[0], traces[2], traces[1], crosses});
    }
    Trace ahead{Trace::Kind::forecast, series.name() + ", forecast", series.colour()};
    for (const ViewSeries::Forecast& one : series.forecasts()) {
      if (one.metric() == view_.metrics(metric).name()) {
        if (const Trace::Dot& last = traces.at(one.statistic()).dots.back();
            one.x() > last.x && (ahead.dots.empty() || ahead.dots.back().x < last.x)) {
          ahead.dots.push_back({last.x, last.y});
        }
        ahead.dots.push_back({one.x(), one.figure(), one.low(), one.high(), true});
      }
    }
    chart.traces.insert(chart.traces.end(), ahead.dots.empty() ? 0 : 1, ahead);
    return has_any;
  }

  void explain_marks(Chart& chart) const {
    const auto explain = [&](Trace::Kind kind, bool hollow, const std::string& note) {
      if (std::ranges::any_of(chart.traces, [&](const Trace& one) {
            return one.kind == kind &&
                   (hollow ? std::ranges::any_of(one.dots, &Trace::Dot::hollow) : !one.dots.empty());
          })) {
        chart.notes.push_back(note);
      }
    };
    explain(Trace::Kind::cross, false, "Crosses: incomplete runs; above the scale, too many for a figure.");
    explain(Trace::Kind::line, true, "Hollow circles: a host was saturated.");
    explain(Trace::Kind::forecast, false,
            "Diamonds: a forecast and its interval, at a size that was not run.");
    explain(Trace::Kind::published, false,
            fmt::format("Dotted: figures from {}, which this campaign did not measure.", view_.credit()));
  }

  void add_hosts(const v1::View::Run& run, const std::string& suffix) {
    Chart chart{"Discovery time by host", "Host", "Discovery time", {run.title()}};
    chart.traces = {{Trace::Kind::whisker, "Range", 0},
                    {Trace::Kind::bar, "Middle half", 4},
                    {Trace::Kind::bar, "Median", 7}};
    for (const v1::HostShare& share : run.distribution()) {
      for (int inner = 0; inner < 3 && share.complete() > 0; ++inner) {
        chart.traces[inner].dots.push_back({static_cast<double>(chart.categories.size()), share.quartiles(2),
                                            share.quartiles(inner), share.quartiles(4 - inner)});
      }
      chart.categories.push_back(
          share.host() + (share.incomplete() > 0 ? fmt::format(" ({} incomplete)", share.incomplete()) : ""));
    }
    finish("hosts" + suffix, std::move(chart), view_.metrics(0).units());
  }

  void add_timeline(const v1::View::Run& run, const v1::RunTimeline& timeline, const std::string& suffix) {
    for (const v1::RunTimeline::Line& line : timeline.lines()) {
      Chart chart{
          line.label() + ", over time", "Time (s)", line.label(), {"All hosts together. " + run.title()}};
      chart.traces = {{Trace::Kind::band, "", 1}, {}};
      std::vector<std::string> steps;
      for (const v1::RunTimeline::Band& band : timeline.bands()) {
        chart.traces[0].dots.push_back({band.from_s(), 0, 0, band.to_s()});
        steps.push_back(band.label());
      }
      chart.notes.push_back(steps.empty() ? "" : "Shaded: " + abridged_list(steps, 8, "; ") + ".");
      for (int place = 0; place < line.values_size(); ++place) {
        if (line.has_gaps() || std::isfinite(line.values(place))) {
          chart.traces[1].dots.push_back({timeline.times_s(place), line.values(place)});
        }
      }
      const std::array units{line.unit()};
      finish("timeline-" + lower_case(line.label()) + suffix, std::move(chart), {units.begin(), units.end()});
    }
  }

  const v1::View& view_;
  const v1::View::Plot& plot_;
  std::map<std::string, Chart>& charts_;
};

}  // namespace

std::map<std::string, Chart> charts_of(const v1::View& view) {
  std::map<std::string, Chart> charts;
  std::set<std::string> clocks_seen;
  for (const v1::View::Plot& plot : view.plots()) {
    PlotCharts made(view, plot, charts);
    std::vector<std::string> panels;
    for (const ViewSeries& series : plot.series()) {
      panels.insert(panels.end(),
                    series.published() || std::ranges::count(panels, series.panel()) > 0 ? 0 : 1,
                    series.panel());
    }
    for (std::size_t place = 0; place < panels.size(); ++place) {
      made.add_metrics(panels[place],
                       "-by-" + plot.x() + (panels.size() > 1 ? fmt::format("-part{}", place + 1) : ""));
    }
    const bool is_first = clocks_seen.insert(plot.clock()).second;
    for (int number = 0; const ViewSeries& series : plot.series()) {
      if (const std::string suffix = fmt::format("-series{}", ++number);
          is_first && view.test() == "discovery" && !series.published()) {
        made.add_breakdowns(series, suffix);
        made.add_run(series, suffix);
      }
    }
  }
  return charts;
}

std::size_t write_charts(const v1::View& view, const std::filesystem::path& folder) {
  const std::map<std::string, Chart> charts = charts_of(view);
  if (charts.empty()) {
    throw bad_input({"--charts"}, "no run has given a figure to draw", "leave the flag out");
  }
  if (std::error_code problem; !std::filesystem::create_directories(folder, problem) && problem) {
    throw bad_input({"--charts"},
                    "cannot make the folder " + quote(folder.string()) + ": " + problem.message(),
                    "name another");
  }
  for (const auto& [name, chart] : charts) {
    replace_file(folder / (name + ".svg"), svg_of(chart));
  }
  return charts.size();
}

}  // namespace discobench

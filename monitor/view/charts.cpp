#include "monitor/view/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/analysis/forecast.hpp"
#include "monitor/results/series.hpp"
#include "monitor/view/method.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

using Keys = std::vector<const Field*>;
using Places = std::vector<std::size_t>;

constexpr std::size_t colours = 8;  // Those of monitor/web/style.css; further ones are harder to tell apart

Keys without(Keys keys, const Keys& unwanted) {
  std::erase_if(keys, [&](const Field* key) { return std::ranges::count(unwanted, key) > 0; });
  return keys;
}

/// A topology's robots and its participants grow as one.
Keys twins_of(const Field* x) {
  return is_size_key(x) ? Keys{find_key("participants"), find_key("robots"), x} : Keys{x};
}

void add_mark(v1::View::Series& series, std::size_t point, const Field* x, const Value& value) {
  if (const double* number = std::get_if<double>(&value)) {
    v1::View::Series::Mark& mark = *series.add_marks();
    mark.set_point(static_cast<std::uint32_t>(point));
    mark.set_x(*number);
    mark.set_label(in_words({x}, {value}));
  }
}

/// The rows of a published table, by their keys.
class Published {
 public:
  /// A model predicts a real lab, so real rows stand beside it too.
  Published(const Table& table, const std::string& clock) : table_(table) {
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      const Value slowdown = at(row, "slowdown");
      const bool slowed = std::holds_alternative<double>(slowdown) && std::get<double>(slowdown) > 1;
      const bool modelled = at(row, "host_cores") != Value{};
      if (modelled ? clock == "modelled" : slowed == (clock == "slowed")) {
        rows_.push_back(row);
      }
    }
  }

  [[nodiscard]] Value at(std::size_t row, const std::string& column) const { return table_.at(row, column); }

  [[nodiscard]] std::vector<Value> at(std::size_t row, const Keys& keys) const {
    std::vector<Value> values;
    std::ranges::transform(keys, std::back_inserter(values),
                           [&](const Field* key) { return at(row, column_of(key)); });
    return values;
  }

  [[nodiscard]] std::vector<Places> grouped_by(const Keys& keys) const {
    std::vector<Places> groups;
    std::map<std::vector<Value>, std::size_t> places;
    for (const std::size_t row : rows_) {
      const auto [place, added] = places.emplace(at(row, keys), groups.size());
      (added ? groups.emplace_back() : groups[place->second]).push_back(row);
    }
    return groups;
  }

  /// Those that tell its series apart. Our own export also has keys that follow from another, or from x.
  [[nodiscard]] Keys series_keys(v1::Test test, const Field* x) const {
    Keys varying = without(keys_of(test), twins_of(x));
    std::erase_if(varying, [&](const Field* key) { return grouped_by({key}).size() < 2; });
    Keys keys = varying;
    for (auto key = varying.rbegin(); key != varying.rend(); ++key) {
      Keys rest = without(keys, {*key});
      const std::size_t parts = grouped_by(keys).size();
      const bool splits = parts > grouped_by(rest).size();
      rest.push_back(x);
      const bool follows_x = std::holds_alternative<double>(at(rows_[0], column_of(*key))) &&
                             parts == rows_.size() && grouped_by(rest).size() == parts;
      keys = splits && !follows_x ? keys : without(keys, {*key});
    }
    return keys;
  }

 private:
  const Table& table_;
  Places rows_;
};

/// Each has the colour of our series with the same settings, if one has. `own` has those of ours.
void add_published(const ViewSource& source, const Field* x, const std::vector<const v1::Settings*>& own,
                   v1::View::Plot& plot) {
  const Table& table = *source.options.reference;
  const Published published(table, plot.clock());
  const Keys keys = published.series_keys(source.test, x);
  Keys compared = keys;
  std::ranges::copy_if(
      without(source.axes, twins_of(x)), std::back_inserter(compared),
      [&](const Field* key) { return table.place_of(column_of(key)) < table.columns.size(); });
  std::uint32_t spare = 0;  // These stand in every panel, so they take colours that no panel has
  for (const v1::View::Series& series : plot.series()) {
    spare = std::max(spare, series.colour() + 1);
  }
  for (const Places& rows : published.grouped_by(keys)) {
    const auto same = std::ranges::find_if(own, [&](const v1::Settings* settings) {
      return std::ranges::all_of(compared, [&](const Field* key) {
        return fold(to_text(value_of(*settings, key))) ==
               fold(to_text(published.at(rows[0], column_of(key))));
      });
    });
    v1::View::Series& series = *plot.add_series();
    series.set_name(table.note + (keys.empty() ? "" : ": " + in_words(keys, published.at(rows[0], keys))));
    series.set_published(true);
    if (same == own.end()) {
      series.set_colour(spare++);
    } else {
      series.set_colour(plot.series(static_cast<int>(same - own.begin())).colour());
      series.set_panel(plot.series(static_cast<int>(same - own.begin())).panel());
    }
    for (const std::size_t row : rows) {
      add_mark(series, source.summaries.size() + row, x, published.at(row, column_of(x)));
    }
  }
}

std::string series_name(const Series& series, const Keys& keys) {
  std::string name = in_words(keys, values_at(*series.points.front(), keys));
  if (name.empty()) {
    name = keys.empty() ? series.settings().middleware()
                        : in_words(keys, std::vector<Value>(keys.size(), "unset"));
  }
  if (std::ranges::count(series.points, "application", &v1::Point::batched_by) > 0) {
    name += " · batched by the application";
  }
  const v1::Point& first = *series.points.front();
  const bool by_factor = is_slowed(first.settings()) || first.differs_by_slowdown();
  return name + (is_emulated(first.settings()) ? " · " + clock_of(first.settings()) : "") +
         (by_factor ? ", slowdown " + to_text(value_of(first.settings(), find_key("slowdown"))) : "");
}

/// How many of the first keys a chart must hold fixed for its series to have a colour each.
std::size_t keys_to_fix(const std::vector<Series>& all, const Keys& keys) {
  for (std::size_t count = 0; count + 1 < keys.size(); ++count) {
    const Keys fixed(keys.begin(), keys.begin() + static_cast<std::ptrdiff_t>(count));
    std::map<std::vector<Value>, std::size_t> sizes;
    if (std::ranges::all_of(all, [&](const Series& one) {
          return ++sizes[values_at(*one.points.front(), fixed)] <= colours;
        })) {
      return count;
    }
  }
  return keys.empty() ? 0 : keys.size() - 1;
}

/// A name keeps its colour in every panel, if there are enough for that.
void add_series(const std::vector<Series>& all, const Keys& naming, v1::View::Plot& plot) {
  const auto divide = naming.begin() + static_cast<std::ptrdiff_t>(keys_to_fix(all, naming));
  const Keys fixed(naming.begin(), divide);
  const Keys rest(divide, naming.end());
  std::map<std::string, std::size_t> names;
  for (const Series& one : all) {
    names.emplace(series_name(one, rest), names.size());
  }
  std::map<std::string, std::size_t> filled;
  for (const Series& one : all) {
    v1::View::Series& series = *plot.add_series();
    const std::string panel = fixed.empty() ? "" : series_name(one, fixed);
    const std::size_t place = filled[panel]++;
    series.set_name(series_name(one, rest));
    series.set_colour(static_cast<std::uint32_t>(
        fixed.empty() || names.size() > colours ? place % colours : names.at(series.name())));
    const bool overflows = place >= colours || (panel.empty() && all.size() > colours);
    series.set_panel(overflows
                         ? fmt::format("{}{}part {}", panel, panel.empty() ? "" : ", ", (place / colours) + 1)
                         : panel);
  }
}

/// Logarithmic, where a linear scale would leave the smaller sizes in a corner.
void choose_scales(const ViewSource& source, v1::View::Plot& plot) {
  constexpr double far = 8;
  std::set<double> own;
  std::set<double> theirs;
  for (const v1::View::Series& series : plot.series()) {
    for (const v1::View::Series::Mark& mark : series.marks()) {
      (series.published() ? theirs : own).insert(mark.x());
    }
  }
  const bool dwarfed = !own.empty() && !theirs.empty() && *theirs.rbegin() > far * *own.rbegin();
  const bool by_size = plot.x() == column_of(find_key("sample_size"));
  plot.set_log_x(by_size || dwarfed);
  plot.set_log_y(dwarfed || (by_size && !own.empty() && *own.rbegin() > far * far * *own.begin()));
  if (source.options.reference && theirs.empty()) {
    plot.set_note(source.options.reference->place_of(plot.x()) == source.options.reference->columns.size()
                      ? "The published table is not drawn here: it has no column " + plot.x() + "."
                      : "The published table is not drawn here: it has no rows that compare with the " +
                            plot.clock() + " clock.");
  }
}

void add_forecasts(const ViewSource& source, const Series& one, v1::View::Series& series) {
  for (const Forecast& forecast : forecasts_of(source.campaign, one, source.summaries, source.runs)) {
    if (const std::optional<Estimate>& estimate = forecast.estimate) {
      v1::View::Series::Forecast& drawn = *series.add_forecasts();
      drawn.set_metric(forecast.metric->name);
      drawn.set_x(forecast.size);
      drawn.set_figure(as_exported(estimate->figure));
      drawn.set_low(as_exported(estimate->low));
      drawn.set_high(as_exported(estimate->high));
      drawn.set_statistic(forecast.metric->headline_column().ends_with("_max") ? 2 : 1);
    }
  }
}

/// `shown` has each point's place in the view.
void add_plots(const ViewSource& source, const std::map<const v1::Point*, std::size_t>& shown, bool best,
               v1::View& view) {
  const Keys bursts = best ? Keys{find_key("burst"), find_key("burst_interval")} : Keys{};
  const bool robots =
      std::ranges::all_of(shown, [](const auto& one) { return counts_robots(one.first->settings()); });
  const Field* size = find_key(is_exchange(source.test) ? "sample_size" : robots ? "robots" : "participants");
  const Field* slowdown = find_key("slowdown");
  Keys horizontal = without(without(source.axes, bursts), {size, slowdown});
  const auto varies = [&](const Field* key) {
    return std::ranges::any_of(shown, [&](const auto& one) {
      return value_of(one.first->settings(), key) != value_of(shown.begin()->first->settings(), key);
    });
  };
  std::erase_if(horizontal, [&](const Field* key) {
    return !varies(key) || !std::ranges::all_of(shown, [&](const auto& one) {
      return std::holds_alternative<double>(value_of(one.first->settings(), key));
    });
  });
  horizontal.insert(varies(size) || source.options.reference ? horizontal.begin() : horizontal.end(), size);
  for (const Field* x : horizontal) {
    v1::View::Plot& plot = *view.add_plots();
    plot.set_clock(clock_of(shown.begin()->first->settings()));
    plot.set_best(best);
    plot.set_x(column_of(x));
    plot.set_x_title(title_of(x));
    Keys along = twins_of(x);
    along.insert(along.end(), bursts.begin(), bursts.end());
    std::vector<Series> all = series_of(source.campaign, along);
    std::erase_if(all, [&](const Series& one) { return clock_of(one.settings()) != plot.clock(); });
    add_series(all, without(without(series_axes(source.campaign), along), {slowdown}), plot);
    std::vector<const v1::Settings*> own;
    for (const Series& one : all) {
      for (const v1::Point* point : one.points) {
        if (shown.contains(point)) {
          add_mark(*plot.mutable_series(static_cast<int>(own.size())), shown.at(point), x,
                   value_of(point->settings(), x));
        }
      }
      if (x == size_key(one.settings())) {
        add_forecasts(source, one, *plot.mutable_series(static_cast<int>(own.size())));
      }
      own.push_back(&one.settings());
    }
    if (source.options.reference) {
      add_published(source, x, own, plot);
    }
    choose_scales(source, plot);
    for (v1::View::Series& series : *plot.mutable_series()) {
      std::ranges::stable_sort(series.mutable_marks()->pointer_begin(), series.mutable_marks()->pointer_end(),
                               {}, &v1::View::Series::Mark::x);
    }
  }
}

void add_points(const ViewSource& source, v1::View& view) {
  for (const PointSummary& summary : source.summaries) {
    v1::View::Point& point = *view.add_points();
    point.set_id(summary.point->id());
    point.set_runs(summary.runs);
    point.set_skipped(summary.skipped() ? summary.reason : "");
    point.set_runs_complete(summary.runs_complete);
    point.set_runs_saturated(summary.runs_saturated);
    point.set_detail(in_words({find_key("burst"), find_key("burst_interval")}, summary.point->settings()));
    for (const Metric* one : source.all_metrics) {
      const Metric& metric = *one;
      const auto found = summary.metrics.find(metric.name);
      for (const auto statistic : {&v1::Spread::min, &v1::Spread::median, &v1::Spread::max}) {
        const bool known =
            found != summary.metrics.end() && (!metric.is_single() || statistic == &v1::Spread::median);
        point.add_figures(known ? as_exported((found->second.*statistic)()) : std::nan(""));
      }
    }
  }
  const Table table = source.options.reference.value_or(Table());
  const Published published(table, "real");
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    v1::View::Point& point = *view.add_points();
    for (const Metric* one : source.all_metrics) {
      const Metric& metric = *one;
      const bool plain = published.at(row, metric.name + "_median") == Value{};
      for (const char* statistic : {"_min", plain ? "" : "_median", "_max"}) {
        const Value value = published.at(row, metric.name + statistic);
        point.add_figures(value == Value{} ? std::nan("") : std::get<double>(value));
      }
    }
  }
}

}  // namespace

void add_charts(const ViewSource& source, v1::View& view) {
  for (const Metric* one : source.all_metrics) {
    const v1::Metric& options = one->options;
    v1::View::Metric& metric = *view.add_metrics();
    metric.set_name(one->name);
    metric.set_each(spread_over(*one, source.campaign));
    metric.set_label((options.traffic_class() ? "Bytes sent: " : "") + options.label());
    std::ranges::copy(units_of(as::metric(options)), RepeatedFieldBackInserter(metric.mutable_units()));
    metric.set_main(options.main());
    metric.set_section(options.section());
    metric.set_milestone(options.milestone());
    metric.set_traffic_class(options.traffic_class() ? options.label() : "");
  }
  add_points(source, view);
  std::set<const v1::Point*> fastest;
  for (const PointSummary& summary :
       source.test == v1::TEST_THROUGHPUT ? best_over_bursts(source.summaries) : source.summaries) {
    fastest.insert(summary.point);
  }
  for (const char* clock : clock_names) {
    std::map<const v1::Point*, std::size_t> shown;
    for (const PointSummary& summary : source.summaries) {
      if (clock_of(summary.point->settings()) == clock) {
        shown[summary.point] = &summary - source.summaries.data();
      }
    }
    if (auto best = shown;
        std::erase_if(best, [&](const auto& one) { return !fastest.contains(one.first); }) > 0) {
      add_plots(source, best, true, view);
    }
    if (!shown.empty()) {
      add_plots(source, shown, false, view);
    }
  }
}

}  // namespace discobench

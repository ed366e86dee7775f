#include "monitor/export/shape.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

using Names = std::vector<std::string>;
using Cells = std::vector<Value>;

std::size_t place_in(const Names& columns, const std::string& name) {
  return std::ranges::find(columns, fold(name), fold) - columns.begin();
}

std::string nearest_names(const std::string& name, Names columns) {
  constexpr std::size_t most = 3;
  for (std::string& column : columns) {
    if (const Metric* metric = find_metric(column);
        metric != nullptr && column == metric->headline_column()) {
      column = metric->name;
    }
  }
  Names near;
  while (near.size() < most && !nearest(name, columns).empty()) {
    near.push_back(nearest(name, columns));
    std::erase(columns, near.back());
  }
  return near.empty() ? "the first line of the export without --columns has them all"
                      : "did you mean " + join(near, " or ") + "?";
}

/// Past the end, if there is none.
std::size_t place_meant(const Names& columns, const std::string& name) {
  const std::map<std::string, std::string> short_names{{"time", "discovery_time_s"}, {"memory", "rss_bytes"}};
  std::string plain = find_metric(name) != nullptr ? name : replace_all(fold(name), "-", "_");
  plain = short_names.contains(plain) ? short_names.at(plain) : plain;
  const Field* key = find_key(name);
  const Metric* metric = find_metric(plain);
  for (const std::string& meant :
       {name, plain, key == nullptr ? name : column_of(key),
        metric == nullptr || metric->name != plain ? name : metric->headline_column()}) {
    if (const std::size_t place = place_in(columns, meant); place < columns.size()) {
      return place;
    }
  }
  return columns.size();
}

std::size_t place_asked(const Names& columns, const std::string& name) {
  const std::size_t place = place_meant(columns, name);
  if (place == columns.size()) {
    throw bad_input({"--columns"}, "unknown column " + quote(name), nearest_names(name, columns));
  }
  return place;
}

Names varied_in(const v1::Campaign& campaign) {
  Names names;
  const v1::Settings& first = campaign.points(0).settings();
  std::vector<const Field*> keys = axes_of(campaign);
  if (const Field* size = is_exchange(first.test()) ? find_key("sample_size") : size_key(first);
      std::ranges::count(keys, size) == 0) {
    keys.insert(keys.begin(), size);
  }
  std::ranges::transform(keys, std::back_inserter(names), column_of);
  if (std::ranges::any_of(campaign.points(),
                          [](const v1::Point& point) { return is_emulated(point.settings()); })) {
    names.emplace_back("clock");
  }
  return names;
}

/// Those that a table lacks, or has no value for, are left out later.
Names usual_in(const v1::Campaign& campaign, Per per) {
  const std::map<Per, const char*> own{
      {Per::point, "runs runs_complete"},
      {Per::run, "run status"},
      {Per::host, "run host cpu_busy_percent network_bytes udp_drops"},
      {Per::participant, "run index host role group complete"},
      {Per::step, "run step action target recovered matches_lost"},
      {Per::interval, "run host time_s matches network_bytes cpu_s"},
      {Per::series,
       "holds_up_to smallest_failing discovery_time_s_exponent bytes_sent_exponent rss_bytes_exponent"}};
  Names names = split(own.at(per), ' ');
  for (const Metric& metric : metrics(test_of(campaign))) {
    if (!metric.options.brief().empty() && applies(metric.options.brief_only(), test_of(campaign))) {
      names.push_back(metric.name);
    }
  }
  names.insert(names.end(), {"server_bytes_sent", "joiner_discovery_time_s", "idle_bytes_sent_per_s",
                             "detection_time_s", "recovery_time_s", "probe_gap_s"});
  for (const auto* limits : {&campaign.thresholds(), &campaign.search().within()}) {
    std::ranges::transform(*limits, std::back_inserter(names), &v1::Threshold::column);
  }
  return names;
}

std::string in_words(const std::string& column, const Value& value) {
  const double* number = std::get_if<double>(&value);
  if (number == nullptr || find_key(column) != nullptr) {
    return replace_all(to_text(value), "\n", " ");
  }
  if (find_metric(column) != nullptr) {
    return format_figure(column, *number);
  }
  if (column.ends_with("_bytes") && *number >= 0) {
    return format_bytes(*number);
  }
  return *number == std::floor(*number) || std::abs(*number) >= 100 ? fmt::format("{:.0f}", *number)
                                                                    : fmt::format("{:.3g}", *number);
}

/// The reasons and the warnings of the points, each once.
std::string remarks_on(const v1::Campaign& campaign, const std::vector<PointSummary>& summaries) {
  constexpr std::size_t most_named = 3;
  const std::vector<const Field*> axes = axes_of(campaign);
  std::map<std::string, Names> points_by_remark;
  for (const PointSummary& summary : summaries) {
    const std::string name = describe(summary.point->settings(), axes);
    if (!summary.reason.empty()) {
      points_by_remark[(summary.skipped() ? "Skipped: " : "Not complete: ") + summary.reason].push_back(name);
    }
    for (const std::string& warning : summary.warnings) {
      points_by_remark["Warning: " + warning].push_back(name);
    }
  }
  Names lines;
  for (const std::string& warning : campaign.warnings()) {
    lines.push_back("Warning: " + warning);
  }
  for (const auto& [text, names] : points_by_remark) {
    lines.push_back(names.size() == summaries.size()
                        ? text
                        : text + " (at " + abridged_list(names, most_named, "; ") + ")");
  }
  std::ranges::for_each(lines, [](std::string& line) { std::ranges::replace(line, '\n', ' '); });
  return join(lines, "\n");
}

/// Keeps of each row only what is shown.
class Shaper final : public TableWriter {
 public:
  Shaper(const v1::Campaign& campaign, Per per, const Shape& shape)
      : campaign_(campaign), per_(per), shape_(shape) {}

  void begin(const Names& columns) override {
    all_ = columns;
    const Names varied = varied_in(campaign_);
    Names wanted = shape_.columns;
    if (wanted.empty()) {
      wanted = !shape_.pivot.empty()    ? Names{metrics(test_of(campaign_)).front().name}
               : per_ == Per::threshold ? columns
                                        : usual_in(campaign_, per_);
      std::erase_if(wanted, [&](const std::string& name) {
        return name == "warnings" || place_meant(columns, name) == columns.size();
      });
    }
    for (const std::string& name : varied) {
      if (const std::size_t place = place_in(columns, name); place < columns.size()) {
        keys_.push_back(place);
      }
    }
    // Without them, rows could not be told apart, or a model's time from a real one.
    places_ = shape_.columns.empty() || !shape_.pivot.empty() ? keys_ : std::vector<std::size_t>();
    if (const std::size_t clock = place_in(columns, "clock");
        places_.empty() && std::ranges::count(keys_, clock) > 0) {
      wanted.emplace_back("clock");
    }
    for (const std::string& name : wanted) {
      if (const std::size_t place = place_asked(columns, name); std::ranges::count(places_, place) == 0) {
        places_.push_back(place);
      }
    }
    std::ranges::transform(places_, std::back_inserter(table_.columns),
                           [&](std::size_t place) { return columns[place]; });
  }

  void row(const Cells& values) override {
    const auto at = [&](const std::string& name) {
      const std::size_t place = std::ranges::find(all_, name) - all_.begin();
      return place < values.size() ? values[place] : Value{};
    };
    const std::string lack = at("runs") == Value(0.0)            ? "not run"
                             : at("runs_complete") != at("runs") ? "incomplete"
                                                                 : "";
    Cells& cells = table_.rows.emplace_back();
    for (const std::size_t place : places_) {
      const Metric* metric = find_metric(all_[place]);
      const bool explained = values[place] == Value{} && metric == &metrics(test_of(campaign_)).front();
      cells.push_back(!shape_.readable ? values[place]
                      : explained      ? lack
                                       : in_words(all_[place], values[place]));
    }
  }

  Answer finish() {
    table_.title = campaign_.name() + (campaign_.label().empty() ? "" : ", " + campaign_.label()) + " on " +
                   campaign_.lab();
    if (!shape_.pivot.empty()) {
      pivot();
    } else if (shape_.columns.empty()) {
      drop_empty_columns();
    }
    return table_;
  }

 private:
  void drop_empty_columns() {
    for (auto place = std::ssize(table_.columns) - 1; place >= 0 && !table_.rows.empty(); --place) {
      if (std::ranges::all_of(table_.rows,
                              [&](const Cells& cells) { return to_text(cells[place]).empty(); })) {
        table_.columns.erase(table_.columns.begin() + place);
        std::ranges::for_each(table_.rows, [&](Cells& cells) { cells.erase(cells.begin() + place); });
      }
    }
  }

  void pivot() {
    const Names keys(table_.columns.begin(), table_.columns.begin() + std::ssize(keys_));
    const Names figures(table_.columns.begin() + std::ssize(keys_), table_.columns.end());
    const std::size_t across = place_meant(keys, shape_.pivot);
    if (across == keys.size()) {
      throw bad_input(
          {"--pivot"}, quote(shape_.pivot) + " is no key that varies in this campaign",
          shape_.pivot.find(',') == std::string::npos ? suggestion(shape_.pivot, keys) : "name one key");
    }
    Cells values;
    std::vector<std::pair<Cells, std::map<Value, Cells>>> rows;
    for (const Cells& cells : table_.rows) {
      const Value& value = cells[across];
      values.resize(values.size() + (std::ranges::count(values, value) == 0 ? 1 : 0), value);
      Cells lead(cells.begin(), cells.begin() + std::ssize(keys));
      lead.erase(lead.begin() + static_cast<std::ptrdiff_t>(across));
      const auto open = std::ranges::find_if(
          rows, [&](const auto& row) { return row.first == lead && !row.second.contains(value); });
      (open == rows.end() ? rows.emplace_back(lead, std::map<Value, Cells>()) : *open).second[value] =
          Cells(cells.begin() + std::ssize(keys), cells.end());
    }
    table_.columns = keys;
    std::erase(table_.columns, keys[across]);
    const bool brief = shape_.readable && figures.size() == 1;
    table_.title += brief ? ": " + figures[0] + ", by " + keys[across] : "";
    for (const std::string& figure : figures) {
      for (const Value& value : values) {
        const std::string text = to_text(value).empty() ? "unset" : to_text(value);
        table_.columns.push_back(brief ? text : fmt::format("{} ({}={})", figure, keys[across], text));
      }
    }
    table_.rows.clear();
    for (const auto& [lead, by_value] : rows) {
      Cells& cells = table_.rows.emplace_back(lead);
      for (std::size_t figure = 0; figure < figures.size(); ++figure) {
        for (const Value& value : values) {
          cells.push_back(by_value.contains(value) ? by_value.at(value)[figure] : Value{});
        }
      }
    }
  }

  const v1::Campaign& campaign_;
  Per per_;
  const Shape& shape_;
  Names all_;
  std::vector<std::size_t> keys_;
  std::vector<std::size_t> places_;
  Answer table_;
};

}  // namespace

void ColumnPicker::begin(const Names& columns) {
  Names picked;
  for (const std::string& name : names_) {
    if (const std::size_t place = place_asked(columns, name); std::ranges::count(places_, place) == 0) {
      places_.push_back(place);
      picked.push_back(columns[place]);
    }
  }
  warnings_place_ = std::ranges::count(picked, "warnings") == 0 ? place_in(columns, "warnings") : SIZE_MAX;
  next_.begin(picked);
}

void ColumnPicker::row(const Cells& values) {
  Cells picked;
  std::ranges::transform(places_, std::back_inserter(picked),
                         [&](std::size_t place) { return values[place]; });
  if (warnings_place_ < values.size() && !to_text(values[warnings_place_]).empty()) {
    warnings.insert(to_text(values[warnings_place_]));
  }
  next_.row(picked);
}

Answer shaped(const Store& store, const ExportOptions& options, const Shape& shape) {
  if (!shape.pivot.empty() && options.per != Per::point) {
    throw bad_input({"--pivot"}, "this puts points side by side", "use it with --per point");
  }
  const v1::Campaign campaign = store.campaign();
  Shaper shaper(campaign, options.per, shape);
  export_table(store, options, shaper);
  Answer table = shaper.finish();
  table.note = remarks_on(campaign, selected_points(campaign, store.runs(), options));
  return table;
}

}  // namespace discobench

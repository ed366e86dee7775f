#include "monitor/export/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/error.hpp"
#include "common/text.hpp"
#include "monitor/results/series.hpp"

namespace discobench {
namespace {

using Names = std::vector<std::string>;
using Places = std::vector<std::size_t>;

Names names_in(const Table& table) {
  Names names;
  std::ranges::transform(table.columns, std::back_inserter(names), &Table::Column::name);
  return names;
}

/// Adds the rows of `part` to `picked`, with only those columns.
void pick(const Table& part, const Places& places, Table& picked) {
  for (std::size_t column = picked.columns.size(); column < places.size(); ++column) {
    picked.columns.push_back(part.columns[places[column]]);
  }
  for (const Table::Row& row : part.rows) {
    std::ranges::transform(places, std::back_inserter(picked.row().rows.back().cells),
                           [&](std::size_t place) { return row.cells[place]; });
  }
}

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
      {Per::host,
       "run host cpu_busy_percent network_bytes udp_drops link_busy_percent airtime_percent send_blocked_s "
       "link_drops"},
      {Per::participant, "run index host role group complete"},
      {Per::step, "run step action target recovered matches_lost"},
      {Per::interval, "run host time_s matches network_bytes cpu_s"},
      {Per::topic,
       "run part topic matches matches_unreachable discovery_bytes samples_sent samples_received "
       "samples_late samples_lost latency_p50_us latency_p99_us"},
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
    for (const std::string& warning : texts_of(summary.warnings)) {
      points_by_remark["Warning: " + warning].push_back(name);
    }
  }
  Names lines;
  for (const std::string& warning : texts_of(warnings_of(campaign))) {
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
class Shaper {
 public:
  Shaper(const v1::Campaign& campaign, Per per, const Shape& shape)
      : campaign_(campaign), per_(per), shape_(shape) {}

  void operator()(const Table& part) {
    if (places_.empty()) {
      choose(names_in(part));
    }
    const std::size_t first = table_.rows.size();
    pick(part, places_, table_);
    for (std::size_t row = 0; shape_.readable && row < part.rows.size(); ++row) {
      put_in_words(part, row, table_.rows[first + row]);
    }
  }

  Table finish() {
    for (Table::Column& column : table_.columns) {
      column.type = shape_.readable ? as::text : column.type;
    }
    table_.title = campaign_.name() + (campaign_.label().empty() ? "" : ", " + campaign_.label()) + " on " +
                   campaign_.lab();
    if (!shape_.pivot.empty()) {
      return pivoted();
    }
    if (shape_.columns.empty()) {
      drop_empty_columns();
    }
    return table_;
  }

 private:
  void choose(const Names& columns) {
    const Names varied = varied_in(campaign_);
    Names wanted = shape_.columns;
    if (wanted.empty()) {
      wanted = !shape_.pivot.empty()    ? Names{metrics(test_of(campaign_)).front().name}
               : per_ >= Per::threshold ? columns
                                        : usual_in(campaign_, per_);
      std::erase_if(wanted, [&](const std::string& name) {
        return name == "warnings" || name == "warning_codes" || place_meant(columns, name) == columns.size();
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
  }

  /// Where the headline figure is missing, its cell says why.
  void put_in_words(const Table& part, std::size_t row, Table::Row& picked) const {
    const Value runs = part.at(row, "runs");
    const char* lack = runs == Value(0.0)                      ? "not run"
                       : part.at(row, "runs_complete") != runs ? "incomplete"
                                                               : "";
    for (std::size_t column = 0; column < places_.size(); ++column) {
      Cell& cell = picked.cells[column];
      const bool explained = cell.value == Value{} &&
                             find_metric(table_.columns[column].name) == &metrics(test_of(campaign_)).front();
      cell = explained ? lack : replace_all(part.words_at(row, places_[column]), "\n", " ");
    }
  }

  void drop_empty_columns() {
    for (auto place = std::ssize(table_.columns) - 1; place >= 0 && !table_.rows.empty(); --place) {
      if (std::ranges::all_of(
              table_.rows, [&](const Table::Row& row) { return to_text(row.cells[place].value).empty(); })) {
        table_.columns.erase(table_.columns.begin() + place);
        std::ranges::for_each(table_.rows,
                              [&](Table::Row& row) { row.cells.erase(row.cells.begin() + place); });
      }
    }
  }

  [[nodiscard]] Table pivoted() const {
    Names keys = names_in(table_);
    keys.resize(keys_.size());
    const std::size_t across = place_meant(keys, shape_.pivot);
    if (across == keys.size()) {
      throw bad_input(
          {"--pivot"}, quote(shape_.pivot) + " is no key that varies in this campaign",
          shape_.pivot.find(',') == std::string::npos ? suggestion(shape_.pivot, keys) : "name one key");
    }
    using Values = std::vector<Value>;
    Values values;
    std::vector<std::pair<Values, std::map<Value, const Table::Row*>>> rows;  // By their other keys
    for (const Table::Row& row : table_.rows) {
      const Value& value = row.cells[across].value;
      values.resize(values.size() + (std::ranges::count(values, value) == 0 ? 1 : 0), value);
      Values lead;
      for (std::size_t key = 0; key < keys.size(); ++key) {
        lead.push_back(key == across ? Value{} : row.cells[key].value);
      }
      const auto open = std::ranges::find_if(
          rows, [&](const auto& one) { return one.first == lead && !one.second.contains(value); });
      (open == rows.end() ? rows.emplace_back(lead, std::map<Value, const Table::Row*>()) : *open)
          .second[value] = &row;
    }
    rows.resize(std::max<std::size_t>(rows.size(), 1), {Values(keys.size()), {}});  // For the columns' sake

    const bool brief = shape_.readable && table_.columns.size() == keys.size() + 1;
    Table wide{table_.title + (brief ? ": " + table_.columns.back().name + ", by " + keys[across] : "")};
    for (const auto& [lead, by_value] : rows) {
      wide.row();
      for (std::size_t key = 0; key < keys.size(); ++key) {
        if (key != across) {
          wide.add(keys[key], table_.columns[key].type, lead[key]);
        }
      }
      for (std::size_t place = keys.size(); place < table_.columns.size(); ++place) {
        const Table::Column& figure = table_.columns[place];
        for (const Value& value : values) {
          const std::string text = to_text(value).empty() ? "unset" : to_text(value);
          wide.add(brief ? text : fmt::format("{} ({}={})", figure.name, keys[across], text), figure.type,
                   by_value.contains(value) ? by_value.at(value)->cells[place] : Cell());
        }
      }
    }
    wide.rows.resize(table_.rows.empty() ? 0 : wide.rows.size());
    return wide;
  }

  const v1::Campaign& campaign_;
  Per per_;
  const Shape& shape_;
  std::vector<std::size_t> keys_;
  std::vector<std::size_t> places_;
  Table table_;
};

}  // namespace

void ColumnPicker::operator()(const Table& part) {
  if (places_.empty()) {
    const Names columns = names_in(part);
    for (const std::string& name : names_) {
      if (const std::size_t place = place_asked(columns, name); std::ranges::count(places_, place) == 0) {
        places_.push_back(place);
      }
    }
    const std::size_t place = part.place_of("warnings");
    warnings_place_ = std::ranges::count(places_, place) == 0 ? place : SIZE_MAX;
  }
  for (const Table::Row& row : part.rows) {
    if (warnings_place_ < row.cells.size() && !to_text(row.cells[warnings_place_].value).empty()) {
      warnings.insert(to_text(row.cells[warnings_place_].value));
    }
  }
  picked_.rows.clear();
  pick(part, places_, picked_);
  next_(picked_);
}

Table shaped(const Store& store, const ExportOptions& options, const Shape& shape) {
  if (!shape.pivot.empty() && options.per != Per::point) {
    throw bad_input({"--pivot"}, "this puts points side by side", "use it with --per point");
  }
  const v1::Campaign campaign = store.campaign();
  Shaper shaper(campaign, options.per, shape);
  export_table(store, options, std::ref(shaper));
  Table table = shaper.finish();
  table.note = remarks_on(campaign, selected_points(campaign, store.runs(), options));
  return table;
}

}  // namespace discobench

// Names, units and plain tables.
#include <fmt/format.h>

#include <sstream>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/export/export.hpp"
#include "monitor/view/parts.hpp"

namespace discobench {
namespace {

std::vector<v1::View::Unit> ladder(const std::vector<std::string>& names, const std::string& suffix,
                                   double size = 1, double step = 1) {
  std::vector<v1::View::Unit> units;
  for (const std::string& name : names) {
    units.emplace_back().set_name(name + suffix);
    units.back().set_size(std::exchange(size, size * step));
  }
  return units;
}

std::string words_for(const Field* key) {
  return (key->group().empty() ? "" : key->group() + "'s ") + replace_all(key->declared()->name(), "_", " ");
}

std::string tone_of(const std::string& verdict) {
  if (verdict.starts_with("worse") || verdict == "not met" || verdict == "missing") {
    return "bad";
  }
  if (verdict.starts_with("better") || verdict == "met") {
    return "good";
  }
  return verdict.starts_with("too few") || verdict.starts_with("inconclusive") ? "warn" : "";
}

std::string as_ranges(const std::vector<std::uint32_t>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
      ++last;
    }
    ranges.push_back(std::to_string(numbers[first]) +
                     (last > first ? "-" + std::to_string(numbers[last]) : ""));
  }
  return join(ranges, ", ");
}

}  // namespace

std::string csv_of(const std::vector<std::string>& columns, const std::vector<std::vector<Value>>& rows) {
  std::ostringstream csv;
  const std::unique_ptr<TableWriter> writer = csv_writer(csv);
  writer->begin(columns);
  std::ranges::for_each(rows, [&](const auto& row) { writer->row(row); });
  return csv.str();
}

v1::Table table_of(const std::string& key, const Answer& answer) {
  v1::Table table;
  table.set_key(key);
  table.set_title(answer.title);
  table.set_note(answer.note);
  table.set_csv(answer.saved.columns.empty() ? csv_of(answer.columns, answer.rows)
                                             : csv_of(answer.saved.columns, answer.saved.rows));
  for (std::size_t place = 0; place < answer.columns.size(); ++place) {
    v1::Table::Column& column = *table.add_columns();
    column.set_title(answer.columns[place]);
    column.set_numeric(std::ranges::all_of(answer.rows, [&](const std::vector<Value>& row) {
      return row[place] == Value{} || std::holds_alternative<double>(row[place]);
    }));
  }
  for (const std::vector<Value>& values : answer.rows) {
    v1::Table::Row& row = *table.add_rows();
    std::ranges::for_each(values, [&](const Value& value) { row.add_cells(to_text(value)); });
    row.set_tone(answer.columns.back() == "verdict" ? tone_of(to_text(values.back())) : "");
  }
  return table;
}

double as_exported(double figure) {
  return std::stod(format_number(figure));
}

std::vector<v1::View::Unit> units_of(const v1::Metric& metric) {
  const char* rate = metric.clock() == v1::Metric::RATE ? "/s" : "";
  switch (metric.unit()) {
    case v1::Metric::SECONDS:
      return ladder({"ms", "s"}, "", 0.001, 1000);
    case v1::Metric::MICROSECONDS:
      return ladder({"µs", "ms", "s"}, "", 1, 1000);
    case v1::Metric::BYTES:
      return ladder({"B", "KiB", "MiB", "GiB"}, rate, 1, 1024);
    case v1::Metric::MEGABITS:
      return ladder({"Mbit"}, rate);
    case v1::Metric::PERCENT:
      return ladder({"%"}, "");
    case v1::Metric::COUNT:
      return ladder({""}, rate);
    default:
      return ladder({lower_case(v1::Metric::Unit_Name(metric.unit()))}, rate);
  }
}

std::string remark_of(const std::string& reason, const std::vector<std::string>& causes) {
  const std::string named = join(causes, ", ");
  return named.empty() ? reason : fmt::format("Cause: {}. Outcome: {}", named, reason);
}

std::string title_of(const Field* key) {
  constexpr std::array units{"", " (s)", " (bytes)", " (%)", " (Mbit/s)"};
  std::string title = words_for(key) + units.at(rules_of(key).unit());
  title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

std::string in_words(const std::vector<const Field*>& keys, const std::vector<Value>& values) {
  constexpr std::array units{"", " s", " B", "%", " Mbit/s"};
  std::vector<std::string> parts;
  for (std::size_t place = 0; place < keys.size(); ++place) {
    const v1::Key& rules = rules_of(keys[place]);
    if (const std::string text = to_text(values[place]); !text.empty()) {
      parts.push_back(rules.speaks_for_itself() && keys[place]->group().empty() && text != "none"
                          ? text
                          : words_for(keys[place]) + " " + text +
                                units.at(text == rules.zero_word() ? 0 : rules.unit()));
    }
  }
  return join(parts, " · ");
}

std::string in_words(const std::vector<const Field*>& keys, const v1::Settings& settings) {
  std::vector<Value> values;
  std::ranges::transform(keys, std::back_inserter(values),
                         [&](const Field* key) { return value_of(settings, key); });
  return in_words(keys, values);
}

void Remarks::add(const std::string& text, std::uint32_t point) {
  const auto [entry, added] = points_.try_emplace(text);
  if (added) {
    order_.push_back(text);
  }
  std::vector<std::uint32_t>& points = entry->second;
  if (const auto place = std::ranges::lower_bound(points, point); place == points.end() || *place != point) {
    points.insert(place, point);
  }
}

std::vector<std::vector<Value>> Remarks::rows(std::size_t all_points) const {
  std::vector<std::vector<Value>> rows;
  for (const std::string& text : order_) {
    rows.push_back({text, points_.at(text).size() == all_points ? "all" : as_ranges(points_.at(text))});
  }
  return rows;
}

std::vector<std::string> Remarks::lines(std::size_t all_points) const {
  std::vector<std::string> lines;
  for (const std::string& text : order_) {
    const std::vector<std::uint32_t>& points = points_.at(text);
    lines.push_back(
        points.size() == all_points
            ? text
            : fmt::format("{} (point{} {})", text, points.size() == 1 ? "" : "s", as_ranges(points)));
  }
  return lines;
}

}  // namespace discobench

#include "monitor/table/table.hpp"

#include <algorithm>
#include <array>

#include "common/schema/metrics.hpp"

namespace discobench {

std::string ColumnType::format(double figure) const {
  v1::Metric like;
  like.set_unit(unit);
  like.set_clock(per_second ? v1::Metric::RATE : v1::Metric::NONE);
  return format_figure(like, figure);
}

ColumnType as::metric(const v1::Metric& options) {
  return {ColumnType::Kind::figure, options.unit(), options.clock() == v1::Metric::RATE};
}

ColumnType as::field(const Field* field) {
  if (field->cpp_type() == Field::CPPTYPE_STRING || field->cpp_type() == Field::CPPTYPE_ENUM) {
    return text;
  }
  if (field->cpp_type() == Field::CPPTYPE_BOOL) {
    return flag;
  }
  if (field->options().HasExtension(v1::key)) {
    constexpr std::array units{v1::Metric::COUNT, v1::Metric::SECONDS, v1::Metric::BYTES, v1::Metric::PERCENT,
                               v1::Metric::MEGABITS};
    const v1::Key::Unit unit = rules_of(field).unit();
    return {ColumnType::Kind::number, units.at(unit), unit == v1::Key::MEGABITS};
  }
  return metric(field->options().GetExtension(v1::metric));
}

Table& Table::row(Tone tone) {
  rows.push_back({.tone = tone});
  rows.back().cells.reserve(columns.size());
  return *this;
}

Table& Table::add(const Heading& heading, const ColumnType& type, Cell cell) {
  std::vector<Cell>& cells = rows.back().cells;
  if (cells.size() == columns.size()) {
    columns.push_back(
        {std::string(heading.name), std::string(heading.title), std::string(heading.group), type});
  }
  cells.push_back(std::move(cell));
  return *this;
}

std::size_t Table::place_of(std::string_view name) const {
  return std::ranges::find(columns, name, &Column::name) - columns.begin();
}

Value Table::at(std::size_t row, std::string_view name) const {
  const std::size_t place = place_of(name);
  return place < columns.size() ? rows.at(row).cells.at(place).value : Value{};
}

std::string Table::words_at(std::size_t row, std::size_t place) const {
  const Cell& cell = rows.at(row).cells.at(place);
  if (!cell.words.empty()) {
    return cell.words;
  }
  const double* number = std::get_if<double>(&cell.value);
  const ColumnType& type = columns[place].type;
  return number != nullptr && type.is_figure() ? type.format(*number) : to_text(cell.value);
}

std::vector<std::size_t> Table::shown() const {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (!columns[place].title.empty()) {
      places.push_back(place);
    }
  }
  return places;
}

TakePart gather_in(Table& whole) {
  return [&whole](const Table& part) {
    if (whole.columns.empty()) {
      whole.columns = part.columns;
    }
    whole.rows.insert(whole.rows.end(), part.rows.begin(), part.rows.end());
  };
}

}  // namespace discobench

// The one table. Exports, pages, the terminal and Markdown are all forms of it.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/schema/field.hpp"
#include "proto/results.pb.h"

namespace discobench {

struct ColumnType {
  enum class Kind : std::uint8_t {
    text,
    prose,  // Our own sentences, with keys and commands in backticks
    flag,
    number,  // People see all of its digits, as those of an id or a setting
    figure,  // People see it rounded, and with its unit
    scaled,  // A figure whose heading names a unit for the whole column, and whose words are in that unit
  };

  Kind kind = Kind::text;
  v1::Metric::Unit unit = v1::Metric::COUNT;
  bool per_second = false;

  [[nodiscard]] bool is_figure() const { return kind == Kind::figure || kind == Kind::scaled; }
  /// "12.3 ms", for a figure.
  [[nodiscard]] std::string format(double figure) const;
};

namespace as {

inline constexpr ColumnType text{ColumnType::Kind::text};
inline constexpr ColumnType prose{ColumnType::Kind::prose};
inline constexpr ColumnType flag{ColumnType::Kind::flag};
inline constexpr ColumnType number{ColumnType::Kind::number};
/// A count, a ratio or an exponent.
inline constexpr ColumnType figure{ColumnType::Kind::figure};
inline constexpr ColumnType seconds{ColumnType::Kind::figure, v1::Metric::SECONDS};
inline constexpr ColumnType microseconds{ColumnType::Kind::figure, v1::Metric::MICROSECONDS};
inline constexpr ColumnType bytes{ColumnType::Kind::figure, v1::Metric::BYTES};
inline constexpr ColumnType bytes_per_second{ColumnType::Kind::figure, v1::Metric::BYTES, true};
inline constexpr ColumnType percent{ColumnType::Kind::figure, v1::Metric::PERCENT};

ColumnType metric(const v1::Metric& options);
/// As the schema declares a key, a metric or another field.
ColumnType field(const Field* field);

}  // namespace as

/// A column has a name if it is exported, and a title if people are shown it.
struct Heading {
  Heading(const char* both) : name(both), title(both) {}
  Heading(const std::string& both) : name(both), title(both) {}
  Heading(std::string_view exported, std::string_view shown, std::string_view over = {})
      : name(exported), title(shown), group(over) {}

  std::string_view name;
  std::string_view title;
  std::string_view group;  // A title over neighbouring columns
};

inline Heading for_export(std::string_view name) {
  return {name, {}};
}

inline Heading for_people(std::string_view title) {
  return {{}, title};
}

struct Cell {
  Cell() = default;
  Cell(Value exact, std::string shown = {}) : value(std::move(exact)), words(std::move(shown)) {}
  Cell(std::string text) : value(std::move(text)) {}
  Cell(const char* text) : value(std::string(text)) {}
  Cell(bool flag) : value(flag) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Cell(Number number) : value(static_cast<double>(number)) {}
  template <typename Some>
  Cell(const std::optional<Some>& some) : Cell(some ? Cell(*some) : Cell()) {}

  Value value;
  std::string words;  // What people see, if that is not the value in its column's unit
};

/// An empty cell unless it is `known`.
inline Cell only_if(bool known, Cell cell) {
  return known ? std::move(cell) : Cell();
}

/// How a verdict is to be taken.
enum class Tone : std::uint8_t { none, good, warn, bad };

struct Table {
  struct Column {
    std::string name;
    std::string title;
    std::string group;
    ColumnType type;
  };
  struct Row {
    std::vector<Cell> cells;
    Tone tone = Tone::none;  // Of the last cell that people see
    bool stalled = false;
    bool saturated = false;
    std::string remark;
  };

  std::string title;
  std::string note;  // How to read it; may have several lines
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::string csv;  // What a page saves, if that is more than this table

  /// Begins a row.
  Table& row(Tone tone = Tone::none);
  /// Adds a cell to the last row. The first row makes the columns, so that the two stay in step.
  Table& add(const Heading& heading, const ColumnType& type, Cell cell);

  /// Of the column with that name; past the end if there is none.
  [[nodiscard]] std::size_t place_of(std::string_view name) const;
  /// Nothing if there is no such column.
  [[nodiscard]] Value at(std::size_t row, std::string_view name) const;
  /// The cell as people see it.
  [[nodiscard]] std::string words_at(std::size_t row, std::size_t place) const;
  /// The places of the columns that people see.
  [[nodiscard]] std::vector<std::size_t> shown() const;
};

/// `fill` adds the cells of an item's row. Without items, a blank one makes the columns.
template <typename Items, typename Fill>
Table tabulate(const Items& items, Fill fill) {
  Table table;
  for (const auto& item : items) {
    fill(table.row(), item);
  }
  if (table.rows.empty()) {
    fill(table.row(), typename Items::value_type());
    table.rows.clear();
  }
  return table;
}

/// Takes a long table in parts, so that memory does not grow with it. Each part has all of the columns and
/// the next rows. There is at least one, which may have no rows.
using TakePart = std::function<void(const Table&)>;

/// Puts the parts together in `whole`, which must outlive the result.
TakePart gather_in(Table& whole);

}  // namespace discobench

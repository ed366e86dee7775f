#include "monitor/analysis/reference.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <regex>

#include "common/error.hpp"
#include "common/text.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

constexpr std::size_t longest_number = 64;

struct Record {
  unsigned line = 0;
  std::vector<std::string> cells;
};

struct Sheet {
  char separator = ',';
  std::vector<Record> records;  // The header first
  unsigned unclosed_line = 0;   // Where a quote opens and never closes
};

Sheet split_records(std::string_view text, char separator) {
  struct State {
    Sheet sheet;
    Record record;
  } state{{separator}};
  const auto on_cell = [](void* bytes, std::size_t size, void* to) {
    const std::string cell = size == 0 ? "" : std::string(static_cast<const char*>(bytes), size);
    static_cast<State*>(to)->record.cells.emplace_back(trim(replace_all(cell, "\u00a0", " ")));
  };
  const auto on_record = [](int /*terminator*/, void* to) {
    auto& [sheet, record] = *static_cast<State*>(to);
    if (!std::ranges::all_of(record.cells, &std::string::empty)) {
      sheet.records.push_back(record);
    }
    record = {};
  };
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  unsigned number = 0;
  for (std::string line : split(text, '\n')) {
    ++number;
    if (state.record.line == 0) {
      state.record.line = number;
    }
    line += '\n';
    csv_parse(&parser, line.data(), line.size(), on_cell, on_record, &state);
  }
  state.sheet.unclosed_line = state.record.line;
  return std::move(state.sheet);
}

/// "Discovery time (s)" is `discovery_time_s`.
std::string plain_name(const std::string& title) {
  std::string name;
  for (const char c : replace_all(replace_all(lower_case(title), "µ", "u"), "μ", "u")) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += c;
    }
  }
  return name;
}

const Field* size_in(v1::Test test) {
  return find_key(is_exchange(test) ? "sample_size" : "participants");
}

bool names_key(const std::string& title, const Field* key) {
  const std::string name = plain_name(title);
  return name == plain_name(key->name()) || name == plain_name(column_of(key)) ||
         name == plain_name("number of " + key->name());
}

struct Column {
  std::string name;
  const Field* key = nullptr;  // Null for a metric
  std::size_t place = 0;
};

std::vector<Column> known_columns(const Record& header, v1::Test test) {
  std::map<std::string, Column> known;
  for (const Field* key : keys_of(test)) {
    known[plain_name("number of " + key->name())] = known[plain_name(key->name())] =
        known[plain_name(column_of(key))] = {column_of(key), key};
  }
  for (const Metric& metric : metrics(test)) {
    for (const char* suffix : {"", "_min", "_median", "_max"}) {
      known[plain_name(metric.name + suffix)] = {metric.name + suffix};
    }
  }
  std::vector<Column> columns;
  for (std::size_t place = 0; place < header.cells.size(); ++place) {
    if (const auto found = known.find(plain_name(header.cells[place])); found != known.end()) {
      columns.push_back(found->second);
      columns.back().place = place;
    }
  }
  return columns;
}

/// The sheet from its header on, with whichever separator gives one. Titles may stand above it.
Sheet find_table(std::string_view text, const std::string& file, v1::Test test) {
  const Field* size = size_in(test);
  const auto is_header = [&](const Record& record) {
    return record.cells.size() > 1 &&
           std::ranges::any_of(record.cells, [&](const std::string& cell) { return names_key(cell, size); });
  };
  for (const char separator : {',', ';', '\t', '|'}) {
    Sheet sheet = split_records(text, separator);
    sheet.records.erase(sheet.records.begin(), std::ranges::find_if(sheet.records, is_header));
    if (sheet.records.empty()) {
      continue;
    }
    if (sheet.unclosed_line != 0) {
      throw bad_input(Origin{file, sheet.unclosed_line}, "a quotation mark is never closed");
    }
    return sheet;
  }
  throw bad_input(
      {file}, "no row names the column " + quote(column_of(size)),
      fmt::format("start the table with a row such as: {},{}", column_of(size), metrics(test).front().name));
}

/// Reads numbers as the whole table writes them: 1,234.5 or 1.234,5.
class Numbers {
 public:
  explicit Numbers(char separator) : separator_(separator) {}

  void learn(const std::string& cell) {
    if (const auto with_point = read(cell, '.'), with_comma = read(cell, ',');
        with_point.has_value() != with_comma.has_value()) {
      (with_point ? seen_point_ : seen_comma_) = true;
    }
  }

  [[nodiscard]] double parse(const std::string& cell) const {
    const auto with_point = read(cell, '.');
    const auto with_comma = read(cell, ',');
    if (!with_point && !with_comma) {
      throw bad_input(quote(cell) + " is not a number",
                      "write a plain number in the column's unit, or leave the cell empty");
    }
    if (!with_point || !with_comma || with_point == with_comma) {
      return with_point ? *with_point : *with_comma;
    }
    if (seen_point_ != seen_comma_) {
      return seen_point_ ? *with_point : *with_comma;
    }
    // Semicolons separate cells where the comma is the decimal mark.
    if (!seen_comma_ && separator_ != ';' && cell.find(',') == std::string::npos) {
      return *with_point;
    }
    throw bad_input(
        fmt::format("{} may be {} or {}", quote(cell), to_text(*with_point), to_text(*with_comma)),
        "save the table with commas between cells, decimal points, and no marks between thousands");
  }

 private:
  static std::optional<double> read(std::string cell, char decimal_mark) {
    static const std::regex form(R"(-?(\d*|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?([eE][-+]?\d+)?)");
    cell = replace_all(replace_all(replace_all(cell, "\u202f", " "), "’", "'"), "−", "-");
    if (cell.starts_with('+') || cell.starts_with('\'')) {
      cell.erase(0, 1);
    }
    if (decimal_mark == ',') {
      std::ranges::transform(cell, cell.begin(), [](char c) { return c == ',' ? '.' : c == '.' ? ',' : c; });
    }
    if (cell.size() > longest_number || !std::regex_match(cell, form)) {
      return std::nullopt;
    }
    std::erase_if(cell, [](char c) { return c == ',' || c == ' ' || c == '\''; });
    double number = 0;
    const bool good = std::from_chars(cell.data(), cell.data() + cell.size(), number).ec == std::errc();
    return good ? std::optional(number) : std::nullopt;
  }

  char separator_;
  bool seen_point_ = false;
  bool seen_comma_ = false;
};

bool is_numeric(const Column& column) {
  return column.key == nullptr || column.key->cpp_type() == Field::CPPTYPE_DOUBLE ||
         column.key->cpp_type() == Field::CPPTYPE_UINT32;
}

bool is_blank(const std::string& cell) {
  const std::string word = fold(cell);
  return word.empty() || word == "-" || word == "n/a" || word == "#n/a" || word == "na" || word == "nan" ||
         word == "null";
}

Value value_in(const Column& column, const std::string& cell, const Numbers& numbers) {
  if (is_blank(cell)) {
    return {};
  }
  if (column.key != nullptr && fold(cell) == rules_of(column.key).zero_word()) {
    return fold(cell);
  }
  if (is_numeric(column)) {
    const double number = numbers.parse(cell);
    if (column.key != nullptr && column.key->cpp_type() == Field::CPPTYPE_UINT32 &&
        number != std::floor(number)) {
      throw bad_input(quote(cell) + " is not a whole number", "write thousands as 1000");
    }
    if (number < 0 && (column.key != nullptr || !find_metric(column.name)->options.may_be_negative())) {
      throw bad_input(quote(cell) + " is negative", "leave the cell empty if there is no figure");
    }
    return number;
  }
  // Another product has values that no campaign can take, so a word stays as it is.
  const bool is_switch =
      column.key->cpp_type() == Field::CPPTYPE_BOOL && (fold(cell) == "true" || fold(cell) == "false");
  return is_switch ? Value(fold(cell) == "true") : Value(printable(cell));
}

std::vector<Column> checked_columns(const Record& header, const std::string& file, v1::Test test) {
  const std::vector<Column> columns = known_columns(header, test);
  for (const Column& column : columns) {
    if (std::ranges::count(columns, column.name, &Column::name) > 1) {
      throw bad_input(Origin{file, header.line}, "two columns are named " + quote(column.name));
    }
  }
  if (std::ranges::find(columns, nullptr, &Column::key) == columns.end()) {
    throw bad_input(
        {file, header.line}, "no column is a metric of a " + spelling(test) + " campaign",
        "name it as the export does, with its unit: " + metrics(test).front().name +
            ". If each column is a value of one key, add --wide security=" + metrics(test).front().name);
  }
  return columns;
}

/// The rows of a table whose columns, the size's apart, are the values of one key: one for each cell.
std::vector<Record> lengthened(const Record& header, const std::vector<Record>& records, v1::Test test) {
  const auto size =
      std::ranges::find_if(header.cells,
                           [&](const std::string& cell) { return names_key(cell, size_in(test)); }) -
      header.cells.begin();
  std::vector<Record> rows;
  for (const Record& record : records) {
    for (std::ptrdiff_t place = 0; place < std::ssize(header.cells); ++place) {
      if (const std::string& title = header.cells[place]; place != size && !title.empty()) {
        rows.push_back(
            {record.line,
             {record.cells[size], fold(title) == "no-security" ? "none" : title, record.cells[place]}});
      }
    }
  }
  return rows;
}

Record long_header(const std::string& wide, unsigned line, v1::Test test) {
  Record header{line, split(size_in(test)->name() + "=" + wide, '=')};
  const std::vector<Column> columns = known_columns(header, test);
  if (header.cells.size() != 3 || columns.size() != 3 || columns[1].key == nullptr ||
      columns[2].key != nullptr) {
    throw bad_input({"--wide"}, quote(wide) + " is not KEY=METRIC",
                    "write it as security=" + metrics(test).front().name);
  }
  return header;
}

}  // namespace

Table read_reference(std::string_view text, const std::string& file, v1::Test test, const std::string& wide) {
  Sheet sheet = find_table(text, file, test);
  const Record header = sheet.records.front();
  const std::vector<Column> columns =
      checked_columns(wide.empty() ? header : long_header(wide, header.line, test), file, test);
  // A header may be repeated, and a note may stand alone in its row.
  std::erase_if(sheet.records, [&](const Record& record) {
    const auto filled = std::ranges::count_if(record.cells, [](const auto& cell) { return !cell.empty(); });
    return record.cells == header.cells ||
           (filled == 1 && !record.cells[0].empty() &&
            std::isdigit(static_cast<unsigned char>(record.cells[0][0])) == 0);
  });
  Numbers numbers(sheet.separator);
  for (Record& record : sheet.records) {
    while (record.cells.size() > header.cells.size() && record.cells.back().empty()) {
      record.cells.pop_back();
    }
    if (record.cells.size() > header.cells.size()) {
      throw bad_input(
          {file, record.line},
          fmt::format("this row has {} cells, and the header {}", record.cells.size(), header.cells.size()),
          "put quotation marks round a cell that holds the separator");
    }
    record.cells.resize(header.cells.size());
  }
  if (!wide.empty()) {
    sheet.records = lengthened(header, sheet.records, test);
  }
  for (const Record& record : sheet.records) {
    for (const Column& column : columns) {
      numbers.learn(is_numeric(column) ? record.cells[column.place] : "");
    }
  }

  Table reference{"Published figures"};
  std::map<std::vector<Value>, unsigned> lines_of_points;
  bool has_figure = false;
  for (const Record& record : sheet.records) {
    reference.row();
    std::vector<Value> point;
    for (const Column& column : columns) {
      require_decoded(record.cells[column.place], {file, record.line});
      Value value;
      try {
        value = value_in(column, record.cells[column.place], numbers);
      } catch (const Error& error) {
        throw bad_input({file, record.line}, column.name + ": " + error.what(), error.hint());
      }
      // People see the figures as they were published.
      reference.add(column.name, column.key != nullptr ? as::field(column.key) : as::number, value);
      if (column.key != nullptr) {
        point.push_back(value);
      }
      const bool is_size = column.name == "participants" || column.name == "sample_size_bytes";
      if (is_size && value == Value{}) {
        throw bad_input({file, record.line}, column.name + " is empty", "give it in every row");
      }
      has_figure = has_figure || (column.key == nullptr && value != Value{});
    }
    if (const auto [first, added] = lines_of_points.emplace(point, record.line); !added) {
      throw bad_input(
          {file, record.line}, fmt::format("this row has the same keys as line {}", first->second),
          "give one row for each point, and name the columns that tell them apart as campaign keys");
    }
  }
  if (!has_figure) {
    throw bad_input(Origin{file}, "the table has no figures");
  }
  return reference;
}

}  // namespace discobench

#include "monitor/table/formats.hpp"

#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/table/markdown.hpp"

namespace discobench {
namespace {

std::string csv_cell(const Value& value) {
  std::string text = to_text(value);
  if (!std::holds_alternative<std::string>(value)) {
    return text;
  }
  // Spreadsheets run a cell that starts like a formula, quoted or not. An apostrophe keeps it text.
  if (trim(text).find_first_of("=+-@") == 0) {
    text.insert(0, "'");
  }
  // The semicolon and the tab separate cells in some spreadsheets' locales.
  if (text.find_first_of(",;\t\"\r\n") != std::string::npos) {
    return '"' + replace_all(std::move(text), "\"", "\"\"") + '"';
  }
  return text;
}

std::string json_cell(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return nlohmann::json(*text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  if (value == Value(infinity)) {
    return "\"inf\"";  // JSON has no such number
  }
  return value == Value{} ? "null" : to_text(value);
}

std::string markdown_cell(const Value& value) {
  return markdown_text(to_text(value));
}

}  // namespace

void Exporter::begin(const Table& part) {
  std::vector<std::string> names;
  for (std::size_t place = 0; place < part.columns.size(); ++place) {
    const std::string& name = part.columns[place].name;
    if (name.empty()) {
      continue;
    }
    const bool first = names.empty();
    names.push_back(format_ == Format::csv ? csv_cell(name) : name);
    switch (format_) {
      case Format::csv:
        leads_.emplace_back(place, first ? "" : ",");
        break;
      case Format::json:
        leads_.emplace_back(place, (first ? "\n{" : ", ") + json_cell(name) + ": ");
        break;
      case Format::markdown:
        leads_.emplace_back(place, first ? "| " : " | ");
        break;
    }
  }
  out_ << (format_ == Format::csv    ? join(names, ",") + "\n"
           : format_ == Format::json ? "["
                                     : markdown_header(names));
}

void Exporter::operator()(const Table& part) {
  if (!std::exchange(has_begun_, true)) {
    begin(part);
  }
  const bool json = format_ == Format::json;
  const auto text_of = json ? json_cell : format_ == Format::csv ? csv_cell : markdown_cell;
  const char* end = json ? "}" : format_ == Format::csv ? "\n" : " |\n";
  for (const Table::Row& row : part.rows) {
    std::string line = std::exchange(has_rows_, true) && json ? "," : "";
    for (const auto& [place, lead] : leads_) {
      line.append(lead).append(text_of(row.cells.at(place).value));
    }
    out_ << line << end;
  }
}

void Exporter::finish() {
  out_ << (format_ == Format::json ? "\n]\n" : "");
}

void export_whole(const Table& table, Format format, std::ostream& out) {
  Exporter exporter(format, out);
  exporter(table);
  exporter.finish();
}

std::string csv_of(const Table& table) {
  std::ostringstream csv;
  export_whole(table, Format::csv, csv);
  return csv.str();
}

}  // namespace discobench

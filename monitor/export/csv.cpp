#include "common/text.hpp"
#include "monitor/export/export.hpp"

namespace discobench {
namespace {

std::string cell(const Value& value) {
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

class CsvWriter final : public TableWriter {
 public:
  explicit CsvWriter(std::ostream& out) : out_(out) {}

  void begin(const std::vector<std::string>& columns) override { row({columns.begin(), columns.end()}); }

  void row(const std::vector<Value>& values) override {
    std::string line;
    for (const Value& value : values) {
      line.append(&value == values.data() ? "" : ",").append(cell(value));
    }
    out_ << line << '\n';
  }

 private:
  std::ostream& out_;
};

}  // namespace

std::unique_ptr<TableWriter> csv_writer(std::ostream& out) {
  return std::make_unique<CsvWriter>(out);
}

}  // namespace discobench

#include "monitor/export/export.hpp"

#include <sstream>

#include "common/text.hpp"

namespace discobench {
namespace {

class MarkdownWriter final : public TableWriter {
 public:
  explicit MarkdownWriter(std::ostream& out) : out_(out) {}

  void begin(const std::vector<std::string>& columns) override {
    std::string rule;
    for (const std::string& column : columns) {
      out_ << "| " << replace_all(markdown_text(column), "\\_", "_") << ' ';
      rule += "|---";
    }
    out_ << "|\n" << rule << "|\n";
  }

  void row(const std::vector<Value>& values) override {
    for (const Value& value : values) {
      out_ << "| " << markdown_text(to_text(value)) << ' ';
    }
    out_ << "|\n";
  }

 private:
  std::ostream& out_;
};

}  // namespace

std::string markdown_text(const std::string& text) {
  constexpr std::string_view markup = "\\`*_[]<>|&~$";
  std::string plain;
  for (const char c : text) {
    if (markup.find(c) != std::string_view::npos) {
      plain += '\\';
    }
    plain += c == '\n' ? ' ' : c;
  }
  return plain;
}

std::string markdown_of(const Answer& answer) {
  std::ostringstream text;
  text << "**" << markdown_text(answer.title) << "**\n\n";
  if (!answer.rows.empty()) {
    MarkdownWriter writer(text);
    writer.begin(answer.columns);
    std::ranges::for_each(answer.rows, [&](const auto& row) { writer.row(row); });
    text << '\n';
  }
  for (const std::string& line : split(answer.note, '\n')) {
    text << (line.empty() ? "" : "- " + markdown_text(line) + "\n");
  }
  return text.str();
}

std::unique_ptr<TableWriter> markdown_writer(std::ostream& out) {
  return std::make_unique<MarkdownWriter>(out);
}

}  // namespace discobench

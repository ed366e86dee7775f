#include "monitor/export/export.hpp"

namespace discobench {
namespace {

std::string escaped(const std::string& text) {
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

class MarkdownWriter final : public TableWriter {
 public:
  explicit MarkdownWriter(std::ostream& out) : out_(out) {}

  void begin(const std::vector<std::string>& columns) override {
    std::string rule;
    for (const std::string& column : columns) {
      out_ << "| " << column << ' ';
      rule += "|---";
    }
    out_ << "|\n" << rule << "|\n";
  }

  void row(const std::vector<Value>& values) override {
    for (const Value& value : values) {
      out_ << "| " << escaped(to_text(value)) << ' ';
    }
    out_ << "|\n";
  }

 private:
  std::ostream& out_;
};

}  // namespace

std::unique_ptr<TableWriter> markdown_writer(std::ostream& out) {
  return std::make_unique<MarkdownWriter>(out);
}

}  // namespace discobench

#include "manager/terminal/answer.hpp"

#include "common/text.hpp"
#include "manager/terminal/columns.hpp"

namespace discobench {
namespace {

std::string wrapped(const std::string& paragraph) {
  constexpr std::size_t width = 100;
  std::vector<std::string> lines{""};
  for (const std::string& word : split(paragraph, ' ')) {
    if (!lines.back().empty() && lines.back().size() + word.size() >= width) {
      lines.emplace_back();
    }
    lines.back() += (lines.back().empty() ? "" : " ") + word;
  }
  return join(lines, "\n") + "\n";
}

}  // namespace

std::string describe_answer(const Answer& answer) {
  Rows rows{answer.columns};
  for (const std::vector<Value>& values : answer.rows) {
    auto& row = rows.emplace_back();
    for (const Value& value : values) {
      row.push_back(value == Value{} ? "-" : to_text(value));
    }
  }
  std::string text =
      answer.title + "\n" + (answer.rows.empty() ? "" : in_columns(rows, answer.columns.size()));
  for (const std::string& paragraph : split(answer.note, '\n')) {
    text += wrapped(paragraph);
  }
  return printable(text);
}

}  // namespace discobench

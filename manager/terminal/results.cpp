#include "manager/terminal/terminal.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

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

/// Its columns from `first` up to `last`. Those with an export's figures stand to the right.
std::string draw_columns(const v1::Table& table, int first, int last) {
  Rows rows(table.rows_size() + 1);
  std::size_t left = 0;
  for (int column = first; column < last; ++column) {
    left += table.columns(column).name().empty() ? 1 : 0;
    rows[0].push_back(table.columns(column).title());
    for (int row = 0; row < table.rows_size(); ++row) {
      const std::string& cell = table.rows(row).cells(column);
      rows[row + 1].push_back(cell.empty() ? "-" : cell);
    }
  }
  return in_columns(rows, left);
}

/// Each group of columns is laid out alone, so that its title can span it.
std::string draw_table(const v1::Table& table) {
  if (table.columns().rbegin()->group().empty()) {
    return draw_columns(table, 0, table.columns_size());
  }
  Rows blocks(table.rows_size() + 2);
  for (int first = 0, last = 0; first < table.columns_size(); first = last) {
    const std::string& group = table.columns(first).group();
    while (last < table.columns_size() && table.columns(last).group() == group) {
      ++last;
    }
    const std::vector<std::string> lines = split(group + "\n" + draw_columns(table, first, last), '\n');
    for (std::size_t line = 0; line < blocks.size(); ++line) {
      blocks[line].push_back((first == 0 ? "" : "| ") + lines[line]);
    }
  }
  return in_columns(blocks, blocks[0].size());
}

}  // namespace

std::string draw_answer(const v1::Table& table) {
  std::string text = table.title() + "\n" + (table.rows().empty() ? "" : draw_table(table));
  for (const std::string& paragraph : split(table.note(), '\n')) {
    text += wrapped(paragraph);
  }
  return printable(text);
}

std::string draw_results(const v1::View& view) {
  std::string text = fmt::format("\n{}\n{}\n\n{}\n", view.summary().title(), view.summary().note(),
                                 draw_table(view.summary()));
  for (const std::string& remark : view.remarks()) {
    text += remark + "\n";
  }
  for (const std::string& warning : view.warnings()) {
    text += "warning: " + warning + "\n";
  }
  std::string question;
  for (const v1::View::Finding& stall : view.stalls()) {
    text += (std::exchange(question, stall.key()) == stall.key() ? "" : "\n" + stall.key() + "\n") +
            stall.title() + "\n";
    for (const v1::View::Text& fact : stall.facts()) {
      text += fmt::format("  {:10}{}\n", fact.title(), fact.text());
    }
  }
  for (const v1::Table& answer : view.answers()) {
    text += "\n" + draw_answer(answer);
  }
  return text;
}

}  // namespace discobench

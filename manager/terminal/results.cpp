#include "manager/terminal/terminal.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace discobench {
namespace {

std::string paragraphs_of(const std::string& text) {
  constexpr std::size_t longest_line = 100;
  std::string lines;
  for (const std::string& paragraph : split(text, '\n')) {
    lines += join(wrapped(paragraph, std::min(longest_line, terminal_width())), "\n") + "\n";
  }
  return lines;
}

/// The columns with an export's figures stand to the right.
std::string draw_table(const v1::Table& table) {
  Rows rows(table.rows_size() + 1);
  std::vector<std::string> groups;
  std::size_t left = 0;
  for (int column = 0; column < table.columns_size(); ++column) {
    left += table.columns(column).name().empty() ? 1 : 0;
    groups.push_back(table.columns(column).group());
    rows[0].push_back(table.columns(column).title());
    for (int row = 0; row < table.rows_size(); ++row) {
      const std::string& cell = table.rows(row).cells(column);
      rows[row + 1].push_back(cell.empty() ? "-" : cell);
    }
  }
  return in_columns(rows, left, groups);
}

}  // namespace

std::string draw_answer(const v1::Table& table) {
  return printable(paragraphs_of(table.title()) + (table.rows().empty() ? "" : draw_table(table)) +
                   paragraphs_of(table.note()));
}

std::string draw_results(const v1::View& view) {
  std::string opening;
  for (const v1::View::Sentence& sentence : view.opening()) {
    opening += paragraphs_of(sentence.text());
  }
  std::string text = fmt::format("\n{}\n{}\n{}\n{}\n", view.summary().title(), printable(opening),
                                 paragraphs_of(view.summary().note()), draw_table(view.summary()));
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

#include "manager/terminal/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "manager/terminal/layout.hpp"

namespace discobench {
namespace {

std::string paragraphs_of(const std::string& text) {
  constexpr std::size_t longest_line = 100;
  return wrapped(text, std::min(longest_line, terminal_width())) + "\n";
}

}  // namespace

std::string draw_answer(const Table& table) {
  return paragraphs_of(table.title) + (table.rows.empty() ? "" : lay_out(table)) + paragraphs_of(table.note);
}

std::string draw_results(const Recap& recap) {
  std::string opening;
  for (const std::string& sentence : recap.opening) {
    opening += paragraphs_of(sentence);
  }
  std::string text = fmt::format("\n{}\n{}\n{}\n{}\n", recap.points.title, opening,
                                 paragraphs_of(recap.points.note), lay_out(recap.points));
  for (const std::string& remark : recap.remarks) {
    text += remark + "\n";
  }
  for (const std::string& warning : recap.warnings) {
    text += "warning: " + warning + "\n";
  }
  std::string question;
  for (const v1::View::Finding& stall : recap.stalls) {
    text += (std::exchange(question, stall.key()) == stall.key() ? "" : "\n" + stall.key() + "\n") +
            stall.title() + "\n";
    for (const v1::View::Text& fact : stall.facts()) {
      text += fmt::format("  {:10}{}\n", fact.title(), fact.text());
    }
  }
  for (const Table& answer : recap.answers) {
    text += "\n" + draw_answer(answer);
  }
  return text;
}

}  // namespace discobench

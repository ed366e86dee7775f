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
  return paragraphs_of(table.title) + (table.rows.empty() ? "" : lay_out(table)) +
         (table.note.empty() ? "" : paragraphs_of(table.note));
}

std::string draw_results(const Recap& recap) {
  std::string text = "\n" + recap.points.title + "\n";
  for (const std::string& sentence : recap.opening) {
    text += paragraphs_of(sentence);
  }
  if (!recap.points.rows.empty()) {
    text += "\n" + (recap.points.note.empty() ? "" : paragraphs_of(recap.points.note) + "\n") +
            lay_out(recap.points) + "\n";
  }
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
    text += (text.ends_with("\n\n") ? "" : "\n") + draw_answer(answer);
  }
  text += recap.conclusion.empty() ? "" : "\n";
  for (const std::string& sentence : recap.conclusion) {
    text += paragraphs_of(sentence);
  }
  return text;
}

}  // namespace discobench

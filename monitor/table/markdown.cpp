#include "monitor/table/markdown.hpp"

#include "common/text.hpp"

namespace discobench {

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

std::string markdown_header(const std::vector<std::string>& titles) {
  std::string line;
  std::string rule;
  for (const std::string& title : titles) {
    line += "| " + replace_all(markdown_text(title), "\\_", "_") + " ";
    rule += "|---";
  }
  return line + "|\n" + rule + "|\n";
}

std::string markdown_of(const Table& table) {
  std::string text = "**" + markdown_text(table.title) + "**\n\n";
  if (!table.rows.empty()) {
    const std::vector<std::size_t> places = table.shown();
    std::vector<std::string> titles;
    titles.reserve(places.size());
    for (const std::size_t place : places) {
      titles.push_back(table.columns[place].title);
    }
    text += markdown_header(titles);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      for (const std::size_t place : places) {
        text += "| " + markdown_text(table.words_at(row, place)) + " ";
      }
      text += "|\n";
    }
    text += '\n';
  }
  for (const std::string& line : split(table.note, '\n')) {
    text += line.empty() ? "" : "- " + markdown_text(line) + "\n";
  }
  return text;
}

}  // namespace discobench

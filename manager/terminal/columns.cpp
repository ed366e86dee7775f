#include "manager/terminal/terminal.hpp"

#include <utf8cpp/utf8.h>
#include <algorithm>

namespace discobench {
namespace {

std::size_t width_of(const std::string& text) {
  return utf8::utf8to32(utf8::replace_invalid(text)).size();
}

}  // namespace

std::string in_columns(const Rows& rows, std::size_t left) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      line += (column == 0 ? "" : "  ") + (column < left ? row[column] + padding : padding + row[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace discobench

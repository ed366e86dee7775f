// Tables and paragraphs that fit the terminal. libsmartcols lays the columns out.
#pragma once

#include <cstddef>
#include <string>

#include "monitor/table/table.hpp"

namespace discobench {

/// Of standard output; 132 if that is no terminal.
std::size_t terminal_width();

/// With line feeds at spaces, where it can, so that no line is wider. Text that is not printable is replaced.
std::string wrapped(const std::string& text, std::size_t width);

struct TableStyle {
  std::size_t width = terminal_width();
  std::size_t indent = 0;
  bool headings = true;
  std::string blank = "-";  // For an empty cell
};

/// Figures stand to the right. In a table that is too wide, long cells take several lines. If that is not
/// enough, it goes on below, with its first column.
std::string lay_out(const Table& table, const TableStyle& style = {});

}  // namespace discobench

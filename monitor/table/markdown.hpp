// A table as people read it in Markdown.
#pragma once

#include <string>
#include <vector>

#include "monitor/table/table.hpp"

namespace discobench {

/// So that none of it is taken for markup.
std::string markdown_text(const std::string& text);

/// The two lines that begin a table.
std::string markdown_header(const std::vector<std::string>& titles);

/// Its title, its rows, and the lines of its note as a list. None of those may begin with a user's text.
std::string markdown_of(const Table& table);

}  // namespace discobench

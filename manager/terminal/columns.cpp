#include "manager/terminal/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8cpp/utf8.h>
#include <algorithm>
#include <numeric>
#include <set>

#include "common/text.hpp"

namespace discobench {
namespace {

using Places = std::vector<std::size_t>;

constexpr std::size_t gap = 2;

std::u32string letters_of(const std::string& text) {
  return utf8::utf8to32(utf8::replace_invalid(text));
}

std::size_t width_of(const std::string& text) {
  return letters_of(text).size();
}

class ColumnLayout {
 public:
  ColumnLayout(const Rows& rows, std::size_t left, std::vector<std::string> groups)
      : rows_(rows), left_(left), groups_(std::move(groups)) {
    for (const auto& row : rows) {
      widths_.resize(std::max(widths_.size(), row.size()));
      for (std::size_t column = 0; column < row.size(); ++column) {
        widths_[column] = std::max(widths_[column], width_of(row[column]));
      }
    }
    groups_.resize(widths_.size());
  }

  /// Long cells take several lines. If that is not enough, the table goes on below, with its first column.
  std::string draw(std::size_t width) {
    Places all(widths_.size());
    std::iota(all.begin(), all.end(), 0);
    if (span_of(all) > width) {
      const Places natural = widths_;
      narrow(all, width, width / 8);
      if (span_of(all) > width) {
        widths_ = natural;
        narrow(all, width, width / 3);
      }
    }
    std::vector<std::string> parts;
    Places shown;
    for (const Places& block : blocks_of(all)) {
      Places wider = shown;
      wider.insert(wider.end(), block.begin(), block.end());
      if (span_of(wider) > width && shown.size() > 1) {
        parts.push_back(lines_of(shown));
        wider = block;
        wider.insert(wider.begin(), 0);
      }
      shown = wider;
    }
    parts.push_back(lines_of(shown));
    return join(parts, "\n");
  }

 private:
  /// The widest first, down to `floor`. A word is broken only if it is past half of the width.
  void narrow(const Places& all, std::size_t width, std::size_t floor) {
    Places least(widths_.size(), floor);
    for (const auto& row : rows_) {
      for (std::size_t column = 0; column < row.size(); ++column) {
        for (const std::string& word : split(row[column], ' ')) {
          least[column] = std::max(least[column], std::min(width_of(word), (width - gap) / 2));
        }
      }
    }
    const auto slack = [&](std::size_t column) {
      return widths_[column] > least[column] ? widths_[column] : 0;
    };
    for (std::size_t widest = std::ranges::max(all, {}, slack); span_of(all) > width && slack(widest) > 0;
         widest = std::ranges::max(all, {}, slack)) {
      --widths_[widest];
    }
  }

  /// A group's columns stay together.
  [[nodiscard]] std::vector<Places> blocks_of(const Places& columns) const {
    std::vector<Places> blocks;
    for (const std::size_t column : columns) {
      const bool joins =
          !blocks.empty() && !groups_[column].empty() && groups_[column] == groups_[blocks.back()[0]];
      (joins ? blocks.back() : blocks.emplace_back()).push_back(column);
    }
    return blocks;
  }

  [[nodiscard]] std::string rule_before(const Places& block) const {
    return groups_[block[0]].empty() ? "" : "| ";
  }

  [[nodiscard]] std::size_t block_span(const Places& block) const {
    std::size_t span = 0;
    for (const std::size_t column : block) {
      span += widths_[column] + gap;
    }
    return rule_before(block).size() + std::max(span, width_of(groups_[block[0]]) + gap);
  }

  [[nodiscard]] std::size_t span_of(const Places& columns) const {
    std::size_t span = 0;
    for (const Places& block : blocks_of(columns)) {
      span += block_span(block);
    }
    return span - std::min(span, gap);
  }

  template <typename Text>
  [[nodiscard]] std::string line_of(const std::vector<Places>& blocks, Text text_of) const {
    std::string line;
    for (const Places& block : blocks) {
      const std::string text = rule_before(block) + text_of(block);
      line += text + std::string(block_span(block) - width_of(text), ' ');
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }

  [[nodiscard]] std::string lines_of(const Places& columns) const {
    const std::vector<Places> blocks = blocks_of(columns);
    std::string text;
    if (std::ranges::any_of(columns, [&](std::size_t column) { return !groups_[column].empty(); })) {
      text = line_of(blocks, [&](const Places& block) { return groups_[block[0]]; });
    }
    for (const auto& row : rows_) {
      Rows cells(widths_.size());
      std::size_t height = 1;
      for (const std::size_t column : columns) {
        cells[column] = wrapped(column < row.size() ? row[column] : "", widths_[column]);
        height = std::max(height, cells[column].size());
      }
      for (std::size_t line = 0; line < height; ++line) {
        text += line_of(blocks, [&](const Places& block) {
          std::string part;
          for (const std::size_t column : block) {
            const std::string cell = line < cells[column].size() ? cells[column][line] : "";
            const std::string padding(widths_[column] - width_of(cell), ' ');
            part += (column < left_ ? cell + padding : padding + cell) + std::string(gap, ' ');
          }
          return part;
        });
      }
    }
    return text;
  }

  const Rows& rows_;
  std::size_t left_;
  std::vector<std::string> groups_;
  Places widths_;
};

}  // namespace

std::size_t terminal_width() {
  constexpr std::size_t narrowest = 40;
  constexpr std::size_t without_terminal = 132;
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? std::max<std::size_t>(size.ws_col, narrowest)
             : without_terminal;
}

std::vector<std::string> wrapped(const std::string& text, std::size_t width) {
  const std::u32string letters = letters_of(text);
  std::u32string_view rest = letters;
  std::vector<std::string> lines;
  while (rest.size() > width) {
    const std::size_t space = rest.rfind(U' ', width);
    lines.push_back(utf8::utf32to8(rest.substr(0, std::min(space, width))));
    rest.remove_prefix(space == std::u32string_view::npos ? width : space + 1);
  }
  lines.push_back(utf8::utf32to8(rest));
  return lines;
}

std::string in_columns(const Rows& rows, std::size_t left, const std::vector<std::string>& groups,
                       std::size_t width) {
  std::string text = ColumnLayout(rows, left, groups).draw(width);
  std::set<std::string> firsts;
  const auto is_new = [&](const auto& row) { return !row.empty() && firsts.insert(row[0]).second; };
  if (text.find("\n\n") == std::string::npos || std::ranges::all_of(rows, is_new)) {
    return text;
  }
  // The first column does not tell which row goes on where.
  Rows numbered = rows;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    numbered[row].insert(numbered[row].begin(), row == 0 ? "row" : std::to_string(row));
  }
  std::vector<std::string> titles = groups;
  titles.insert(titles.begin(), "");
  return ColumnLayout(numbered, left + 1, titles).draw(width);
}

}  // namespace discobench

#include "manager/terminal/layout.hpp"

#include <libsmartcols.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <memory>
#include <ranges>
#include <set>
#include <vector>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::string_view column_gap = "  ";

/// The C library, and so libsmartcols, measures characters by the thread's locale. Our text is always UTF-8.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(before_); }

 private:
  locale_t before_;
};

std::size_t width_of(char32_t letter) {
  return static_cast<std::size_t>(std::max(0, wcwidth(static_cast<wchar_t>(letter))));
}

/// Of its widest line, or of its widest word.
std::size_t widest_in(const std::string& text, char32_t separator = U'\n') {
  std::size_t widest = 0;
  std::size_t width = 0;
  for (const char32_t letter : utf8::utf8to32(text)) {
    width = letter == separator ? 0 : width + width_of(letter);
    widest = std::max(widest, width);
  }
  return widest;
}

/// A column's heading and cells. The columns of a group are one such, so that they stay together.
struct Strip {
  std::vector<std::string> texts;
  bool right = false;
  std::string group;
};

std::string side_by_side(const std::vector<Strip>& strips) {
  const std::unique_ptr<libscols_table, void (*)(libscols_table*)> owner(scols_new_table(),
                                                                         scols_unref_table);
  libscols_table* const table = owner.get();
  scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);  // It would break words and drop columns
  scols_table_enable_noheadings(table, 1);                  // Ours may take several lines, as cells do
  scols_table_enable_noencoding(table, 1);
  scols_table_set_column_separator(table, std::string(column_gap).c_str());
  for (const Strip& strip : strips) {
    scols_table_new_column(table, "", 0, strip.right ? SCOLS_FL_RIGHT : 0);
  }
  // The library's own cells of several lines stand to the left after their first, so each line is a row.
  for (std::size_t row = 0; row < strips.front().texts.size(); ++row) {
    std::vector<libscols_line*> lines;
    for (std::size_t place = 0; place < strips.size(); ++place) {
      for (std::size_t line = 0; const std::string& text : split(strips[place].texts[row], '\n')) {
        if (line == lines.size()) {
          lines.push_back(scols_table_new_line(table, nullptr));
        }
        scols_line_set_data(lines[line++], place, text.c_str());
      }
    }
  }
  char* text = nullptr;
  const int status = scols_print_table_to_string(table, &text);
  const std::unique_ptr<char, void (*)(void*)> printed(text, std::free);
  if (status != 0) {
    throw system_failure("lay out a table");
  }
  return {text, std::string_view(text).find_last_not_of('\n') + 1};
}

std::vector<Strip> strips_of(const Table& table, const TableStyle& style) {
  const auto one_line = [](const std::string& text) {
    return replace_all(replace_all(printable(text), "\n", " "), "\t", " ");
  };
  std::vector<Strip> columns;
  for (const std::size_t place : table.shown()) {
    const Table::Column& column = table.columns[place];
    Strip& strip = columns.emplace_back(Strip{{}, column.type.is_figure(), one_line(column.group)});
    strip.texts.resize(style.headings ? 1 : 0, one_line(column.title));
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      const std::string words = table.words_at(row, place);
      strip.texts.push_back(words.empty() ? style.blank : one_line(words));
    }
  }
  std::vector<Strip> strips;
  for (auto first = columns.begin(), last = first; first != columns.end(); first = last) {
    last = std::find_if(first + 1, columns.end(),
                        [&](const Strip& one) { return one.group.empty() || one.group != first->group; });
    Strip& strip = strips.emplace_back(*first);
    if (!strip.group.empty()) {
      strip = {split("| " + replace_all(side_by_side({first, last}), "\n", "\n| "), '\n'), false,
               "| " + first->group};
    }
  }
  return strips;
}

/// The strips, with no text wider than `most`. A word is broken only if it is wider than `longest_word`.
std::vector<Strip> narrowed(std::vector<Strip> strips, std::size_t most, std::size_t longest_word) {
  for (Strip& strip : strips) {
    if (!strip.group.empty()) {
      continue;
    }
    std::size_t width = most;
    for (const std::string& text : strip.texts) {
      width = std::max(width, std::min(widest_in(text, U' '), longest_word));
    }
    std::ranges::for_each(strip.texts, [&](std::string& text) { text = wrapped(text, width); });
  }
  return strips;
}

std::size_t span_of(const std::vector<Strip>& strips) {
  std::size_t span = 0;
  for (const Strip& strip : strips) {
    std::size_t width = widest_in(strip.group);
    std::ranges::for_each(strip.texts,
                          [&](const std::string& text) { width = std::max(width, widest_in(text)); });
    span += width + column_gap.size();
  }
  return span - column_gap.size();
}

/// Wraps as little as lets all stand side by side. If even short lines do not, it gives several parts with
/// longer ones, each of which begins with the first strip.
std::vector<std::vector<Strip>> fitted(const std::vector<Strip>& strips, std::size_t width) {
  if (span_of(strips) <= width) {
    return {strips};
  }
  const auto at_most = [&](std::size_t most) {
    return narrowed(strips, most, (width - column_gap.size()) / 2);
  };
  const auto widths = std::views::iota(static_cast<int>(width / 8), static_cast<int>(width));
  const auto too_wide =
      std::ranges::partition_point(widths, [&](int most) { return span_of(at_most(most)) <= width; });
  if (too_wide != widths.begin()) {
    return {at_most(*std::ranges::prev(too_wide))};
  }
  std::vector<std::vector<Strip>> parts(1);
  for (const Strip& strip : at_most(width / 3)) {
    parts.back().push_back(strip);
    if (parts.back().size() > 2 && span_of(parts.back()) > width) {
      parts.back().pop_back();
      parts.push_back({parts.front().front(), strip});
    }
  }
  return parts;
}

/// Where the first column does not tell which row goes on where.
void number_rows(std::vector<Strip>& strips, bool headings) {
  Strip numbers;
  for (std::size_t row = headings ? 0 : 1; numbers.texts.size() < strips.front().texts.size(); ++row) {
    numbers.texts.push_back(row == 0 ? "row" : std::to_string(row));
  }
  strips.insert(strips.begin(), numbers);
}

std::string draw_part(std::vector<Strip> strips, std::size_t indent) {
  if (std::ranges::any_of(strips, [](const Strip& one) { return !one.group.empty(); })) {
    std::ranges::for_each(strips, [](Strip& one) { one.texts.insert(one.texts.begin(), one.group); });
  }
  std::string text;
  for (const std::string& line : split(side_by_side(strips), '\n')) {
    text.append(indent, ' ').append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

}  // namespace

std::size_t terminal_width() {
  constexpr std::size_t narrowest = 40;
  constexpr std::size_t without_terminal = 132;
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? std::max<std::size_t>(size.ws_col, narrowest)
             : without_terminal;
}

std::string wrapped(const std::string& text, std::size_t width) {
  const Utf8Locale locale;
  std::u32string letters = utf8::utf8to32(printable(text));
  std::size_t begin = 0;
  std::size_t taken = 0;
  for (std::size_t at = 0; at < letters.size(); ++at) {
    taken += width_of(letters[at]);
    if (taken > width && at > begin) {
      const std::size_t space = std::u32string_view(letters).substr(begin, at + 1 - begin).rfind(U' ');
      const bool between_words = space != std::u32string_view::npos;
      at = between_words ? begin + space : at;
      letters.replace(at, between_words ? 1 : 0, 1, U'\n');
    }
    if (letters[at] == U'\n') {
      begin = at + 1;
      taken = 0;
    }
  }
  return utf8::utf32to8(std::u32string_view(letters));
}

std::string lay_out(const Table& table, const TableStyle& style) {
  const Utf8Locale locale;
  std::vector<Strip> strips = strips_of(table, style);
  if (strips.empty() || strips.front().texts.empty()) {
    return {};
  }
  std::vector<std::vector<Strip>> parts = fitted(strips, style.width - style.indent);
  if (const std::vector<std::string>& firsts = strips.front().texts;
      parts.size() > 1 && std::set(firsts.begin(), firsts.end()).size() < firsts.size()) {
    number_rows(strips, style.headings);
    parts = fitted(strips, style.width - style.indent);
  }
  std::vector<std::string> texts;
  std::ranges::transform(parts, std::back_inserter(texts),
                         [&](const auto& part) { return draw_part(part, style.indent); });
  return join(texts, "\n");
}

}  // namespace discobench

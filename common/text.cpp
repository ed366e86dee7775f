#include "common/text.hpp"

#include <utf8cpp/utf8.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>
#include <numeric>

namespace discobench {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t substitution = diagonal + (a[i] == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({substitution, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return lowered;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t done = 0;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done == 0) {
    return text;
  }
  return replaced.append(text, done);
}

std::string fold(std::string_view word) {
  std::string folded = lower_case(trim(word));
  for (const std::string_view joiner : {"_", " ", "\u2011", "\u2013", "\u2014"}) {
    folded = replace_all(std::move(folded), joiner, "-");
  }
  return folded;
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string folded = fold(word.substr(0, 100));
  std::string best;
  std::size_t best_distance = std::max<std::size_t>(2, folded.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::string other = fold(candidate);
    const bool abbreviation = folded.size() >= 3 && other.starts_with(folded);
    const std::size_t as_part = other.ends_with("-" + folded) ? 1 : abbreviation ? 2 : best_distance;
    const std::size_t distance = std::min(edit_distance(folded, other), as_part);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string near = nearest(word, candidates);
  constexpr std::size_t shortest_guess = 3;  // Any short word is near any other, as `ax` is to `a`
  return near.size() < shortest_guess ? "use one of: " + join(candidates, ", ")
                                      : "did you mean '" + near + "'?";
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 200;
  return "'" + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

std::string count_of(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string shell_quoted(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/._-:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, plain) ? text
                                                           : "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string abridged_list(std::vector<std::string> parts, std::size_t most, std::string_view separator) {
  if (const std::size_t all = parts.size(); all > most) {
    parts.resize(most);
    parts.push_back("and " + std::to_string(all - most) + " more");
  }
  return join(parts, separator);
}

std::string printable(std::string_view bytes) {
  std::u32string text = utf8::utf8to32(utf8::replace_invalid(bytes));
  const auto is_control = [](char32_t c) {
    return (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0);
  };
  std::ranges::replace_if(text, is_control, U'\uFFFD');
  return utf8::utf32to8(std::u32string_view(text));
}

}  // namespace discobench

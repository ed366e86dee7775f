#include "agent/run/log_groups.hpp"

#include <algorithm>
#include <cctype>

namespace discobench {
namespace {

constexpr std::size_t max_patterns = 100;
constexpr std::size_t max_pattern_bytes = 300;

bool is_alphanumeric(unsigned char c) {
  return std::isalnum(c) != 0;
}

/// A GUID's parts may happen to have no digit, so a word is judged with those that are joined to it.
bool is_number(std::string_view word) {
  return std::ranges::any_of(word, [](unsigned char c) { return std::isdigit(c) != 0; }) &&
         std::ranges::all_of(
             word, [](unsigned char c) { return std::isxdigit(c) != 0 || c == 'x' || !is_alphanumeric(c); });
}

}  // namespace

std::string pattern_of(std::string_view line) {
  const auto continues_at = [&](std::size_t at) {
    const bool joins = std::string_view(".:|").find(line[at]) != std::string_view::npos;
    return is_alphanumeric(line[at]) || (joins && at + 1 < line.size() && is_alphanumeric(line[at + 1]));
  };
  std::string pattern;
  for (std::size_t at = 0; at < line.size();) {
    std::size_t end = at + 1;
    while (is_alphanumeric(line[at]) && end < line.size() && continues_at(end)) {
      ++end;
    }
    const std::string_view word = line.substr(at, end - at);
    const bool starts_a_character = (static_cast<unsigned char>(line[at]) & 0xC0U) != 0x80;
    if (pattern.size() >= max_pattern_bytes && starts_a_character) {
      break;
    }
    pattern += is_number(word) ? "#" : word;
    at = end;
  }
  return pattern;
}

void LogGroups::add(std::uint32_t participant, std::string_view line) {
  const std::string pattern = pattern_of(line);
  Tally& tally =
      tallies_[tallies_.size() < max_patterns || tallies_.contains(pattern) ? pattern : "(other lines)"];
  ++tally.lines;
  tally.participants.insert(participant);
}

std::vector<v1::LogGroup> LogGroups::groups() const {
  std::vector<v1::LogGroup> groups;
  for (const auto& [pattern, tally] : tallies_) {
    v1::LogGroup& group = groups.emplace_back();
    group.set_text(pattern);
    group.set_lines(tally.lines);
    group.set_participants(static_cast<std::uint32_t>(tally.participants.size()));
  }
  return groups;
}

}  // namespace discobench

#include "manager/lab/inventory/limit.hpp"

#include <fnmatch.h>
#include <unicode/regex.h>

#include <algorithm>
#include <optional>

#include "common/program/user_file.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using Strings = std::vector<std::string>;

/// The groups of a regular expression that matches from the start of `text`, if it does.
std::optional<Strings> match_start(const std::string& expression, const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString input = icu::UnicodeString::fromUTF8(text);
  icu::RegexMatcher matcher(icu::UnicodeString::fromUTF8(expression), input, 0, status);
  matcher.setTimeLimit(100, status);  // About as many milliseconds
  const bool matched = matcher.lookingAt(status) != 0;
  if (U_FAILURE(status) != 0) {
    throw bad_input(Origin{"--limit"}, quote(expression) + " is not a usable regular expression");
  }
  Strings groups;
  for (int group = 1; matched && group <= matcher.groupCount(); ++group) {
    matcher.group(group, status).toUTF8String(groups.emplace_back());
  }
  return matched ? std::optional(groups) : std::nullopt;
}

/// Commas separate patterns. Where there is none, colons and spaces do, except in an IPv6 address.
Strings split_patterns(std::string limit) {
  if (limit.find(',') == std::string::npos &&
      !match_start(R"([!&]?(?=.*::|(.*?:){7})[0-9a-fA-F:.*]+(%\S+)?$)", limit)) {
    bool in_brackets = false;
    for (char& c : limit) {
      in_brackets = c == '[' || (in_brackets && c != ']');
      c = !in_brackets && (c == ':' || c == ' ') ? ',' : c;
    }
  }
  Strings patterns;
  for (const std::string& typed : split(limit, ',')) {
    const std::string pattern(trim(typed));
    for (const std::string& line : pattern.starts_with('@')
                                       ? split(read_user_file(pattern.substr(1), {"--limit"}), '\n')
                                       : Strings{pattern}) {
      if (!trim(line).empty()) {
        patterns.emplace_back(trim(line));
      }
    }
    if (pattern.starts_with('@') && patterns.empty()) {
      throw bad_input(Origin{"--limit"}, quote(pattern.substr(1)) + " names no host");
    }
  }
  return patterns;
}

/// Nothing if the pattern names no group and no host. A plain word means a group before a host.
std::optional<Strings> hosts_named(const std::string& pattern, const Hierarchy& hierarchy) {
  const auto matches = [&](const std::string& name) {
    return pattern.starts_with('~') ? match_start(pattern.substr(1), name).has_value()
                                    : fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  };
  std::optional<Strings> found;
  for (const std::string& group : hierarchy.groups()) {
    if (matches(group)) {
      const Names members = hierarchy.members_of(group);
      std::ranges::copy(members.list(), std::back_inserter(found ? *found : found.emplace()));
    }
  }
  if (!found || pattern.find_first_of("~.?*[") != std::string::npos) {
    for (const std::string& host : hierarchy.hosts()) {
      if (matches(host)) {
        (found ? *found : found.emplace()).push_back(host);
      }
    }
  }
  return found;
}

/// NAME[2], NAME[-1], NAME[0:3] or NAME[4:], with both ends included.
std::optional<Strings> hosts_by_subscript(const std::string& pattern, const Hierarchy& hierarchy) {
  const auto parts = match_start(R"(([^~].*)\[(-?\d{1,9})(?:([:-])(\d{0,9}))?\]$)", pattern);
  const std::optional<Strings> all = parts ? hosts_named((*parts)[0], hierarchy) : std::nullopt;
  if (!parts || !all) {
    return std::nullopt;
  }
  const long size = std::ssize(*all);
  const long first = std::stol((*parts)[1]) + ((*parts)[1].starts_with('-') ? size : 0);
  const bool single = (*parts)[2].empty();
  if (size > 0 && (first < 0 || (single && first >= size))) {
    throw bad_input(Origin{"--limit"},
                    quote(pattern) + " is past the end of " + count_of(all->size(), "host"));
  }
  const long end = single ? first + 1 : (*parts)[3].empty() ? size : std::stol((*parts)[3]) + 1;
  const long from = std::clamp(first, 0L, size);
  return Strings(all->begin() + from, all->begin() + std::clamp(end, from, size));
}

std::set<std::string> hosts_matching(const std::string& pattern, const Hierarchy& hierarchy) {
  std::optional<Strings> found = hosts_by_subscript(pattern, hierarchy);
  found = found ? found : hosts_named(pattern, hierarchy);
  if (!found) {  // Ansible only warns, but a misspelt name must not shrink a lab
    Strings names = hierarchy.groups();
    names.insert(names.end(), hierarchy.hosts().begin(), hierarchy.hosts().end());
    throw bad_input(Origin{"--limit"}, "no host is, or is in, " + quote(pattern), suggestion(pattern, names));
  }
  return {found->begin(), found->end()};
}

}  // namespace

std::vector<std::string> hosts_within(const std::string& limit, const Hierarchy& hierarchy) {
  Strings hosts = hierarchy.hosts();
  const std::set<std::string> known(hosts.begin(), hosts.end());
  std::optional<std::set<std::string>> taken;
  for (const std::string& pattern : split_patterns(limit)) {
    if (pattern[0] == '!' || pattern[0] == '&') {
      const std::set<std::string> named = hosts_matching(pattern.substr(1), hierarchy);
      std::erase_if(hosts,
                    [&](const std::string& host) { return named.contains(host) == (pattern[0] == '!'); });
    } else {
      (taken ? *taken : taken.emplace())
          .merge(known.contains(pattern) ? std::set{pattern} : hosts_matching(pattern, hierarchy));
    }
  }
  std::erase_if(hosts, [&](const std::string& host) { return taken && !taken->contains(host); });
  return hosts;
}

}  // namespace discobench

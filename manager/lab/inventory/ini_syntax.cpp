#include "manager/lab/inventory/ini_syntax.hpp"

#include <algorithm>
#include <utility>

#include "common/text.hpp"

namespace discobench {
namespace {

/// Undoes what word processors and web pages do to a line.
std::string as_meant(std::string line) {
  for (const auto& [typed, meant] : {std::pair{"\u00a0", " "},
                                     {"\u202f", " "},
                                     {"\u3000", " "},
                                     {"\u200b", ""},
                                     {"\ufeff", ""},
                                     {"\u201c", "\""},
                                     {"\u201d", "\""},
                                     {"\u2018", "'"},
                                     {"\u2019", "'"},
                                     {"\u2010", "-"},
                                     {"\u2011", "-"},
                                     {"\u2013", "-"},
                                     {"\t", " "}}) {
    line = replace_all(std::move(line), typed, meant);
  }
  return std::string(trim(line));
}

/// Splits as a shell does, up to a comment. No message shows any of the line, which may hold a secret.
std::vector<std::string> words_of(const std::string& line, const Origin& origin) {
  std::vector<std::string> words;
  bool between = true;
  char open_quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (open_quote == 0 && (c == ' ' || c == '#' || (between && c == ';'))) {
      between = true;
      i = c == ' ' ? i : line.size();
      continue;
    }
    if (std::exchange(between, false)) {
      words.emplace_back();
    }
    if (c == '\\' && i + 1 < line.size() &&
        (open_quote == 0 || (open_quote == '"' && (line[i + 1] == '"' || line[i + 1] == '\\')))) {
      words.back() += line[++i];
    } else if (open_quote == 0 ? c == '"' || c == '\'' : c == open_quote) {
      open_quote = open_quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (open_quote != 0) {
    throw bad_input(origin, "a quote on this line is not closed");
  }
  return words;
}

/// Joins `name = value` into one word.
std::vector<std::string> joined_at_equals(const std::vector<std::string>& words) {
  std::vector<std::string> joined;
  bool open = false;
  for (const std::string& word : words) {
    const bool continues =
        joined.size() > 1 && (word.starts_with('=') || (open && word.find('=') == word.npos));
    (continues ? joined.back() : joined.emplace_back()) += word;
    open = joined.back().find('=') == joined.back().size() - 1;
  }
  return joined;
}

/// What follows `name=` in a [group:vars] section, where the whole rest of the line is the value.
std::string value_in(std::string_view rest) {
  rest = trim(rest);
  if (rest.starts_with('"') || rest.starts_with('\'')) {
    return std::string(rest.substr(1, rest.find(rest[0], 1) - 1));
  }
  return std::string(trim(rest.substr(0, std::min(rest.find(" #"), rest.find(" ;")))));
}

class IniReader {
 public:
  explicit IniReader(Groups& groups) : groups_(groups), declared_(groups.group_names.list()) {}

  void read(const std::string& line, const Origin& origin) {
    if (line.empty() || line[0] == '#' || line[0] == ';' || read_header(line, origin)) {
      return;
    }
    if (kind_ == "vars") {
      read_variable(line, origin);
    } else if (kind_ == "children") {
      read_child(words_of(line, origin), origin);
    } else {
      read_hosts(joined_at_equals(words_of(line, origin)), origin);
    }
  }

  void finish() const {
    for (const auto& [name, origin] : mentioned_) {
      if (std::ranges::find(declared_, name) == declared_.end()) {
        throw bad_input(origin, "there is no group " + quote(name), suggestion(name, declared_));
      }
    }
  }

 private:
  /// A host may begin with a bracket too: [1:4].lab, [2001:db8::1]:22.
  bool read_header(const std::string& line, const Origin& origin) {
    const std::size_t close = line.find(']');
    if (line[0] != '[' || close == std::string::npos) {
      return false;
    }
    const std::string_view after = trim(std::string_view(line).substr(close + 1));
    const std::vector<std::string> parts = split(line.substr(1, close - 1), ':');
    if ((!after.empty() && after[0] != '#' && after[0] != ';') || parts.size() > 2) {
      return false;
    }
    group_ = parts.empty() ? "" : trim(parts[0]);
    kind_ = parts.size() == 2 ? lower_case(trim(parts[1])) : "hosts";
    if (!is_plain_word(group_)) {
      throw bad_input(origin, quote(group_) + " is not a group's name", "use letters, digits and _");
    }
    if (kind_ == "vars") {
      mentioned_.try_emplace(group_, origin);
    } else if (kind_ == "hosts" || kind_ == "children") {
      declared_.push_back(group_);
    } else {
      throw bad_input(origin, "there is no kind of section " + quote(kind_),
                      suggestion(kind_, {"vars", "children"}));
    }
    groups_.group(group_);
    return true;
  }

  void read_variable(const std::string& line, const Origin& origin) {
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) {
      throw bad_input(origin, "a line under [" + group_ + ":vars] must be NAME=VALUE");
    }
    set_variable(groups_.group(group_).variables, std::string(trim(line.substr(0, equals))),
                 {value_in(line.substr(equals + 1)), origin});
  }

  void read_child(const std::vector<std::string>& words, const Origin& origin) {
    if (words.size() != 1 || !is_plain_word(words[0])) {
      throw bad_input(origin, "a line under [" + group_ + ":children] must be one group's name");
    }
    groups_.add_child(group_, words[0], origin);
    mentioned_.try_emplace(words[0], origin);
  }

  void read_hosts(const std::vector<std::string>& words, const Origin& origin) {
    Variables variables;
    for (std::size_t i = 1; i < words.size(); ++i) {
      const std::size_t equals = words[i].find('=');
      if (equals == std::string::npos || equals == 0) {
        throw bad_input(origin, "word " + std::to_string(i + 1) + " of this line is not NAME=VALUE",
                        "write one host on each line, and put quotes around a value with spaces");
      }
      set_variable(variables, words[i].substr(0, equals), {value_in(words[i].substr(equals + 1)), origin});
    }
    groups_.add_hosts(group_, words.front(), origin, variables);
  }

  Groups& groups_;
  std::string group_ = "ungrouped";
  std::string kind_ = "hosts";
  std::vector<std::string> declared_;
  std::map<std::string, Origin> mentioned_;
};

}  // namespace

void read_ini_inventory(const std::string& text, const std::string& source, Groups& groups) {
  IniReader reader(groups);
  Origin origin{source};
  for (const std::string& line : split(text, '\n')) {
    ++origin.line;
    reader.read(as_meant(line), origin);
  }
  reader.finish();
}

}  // namespace discobench

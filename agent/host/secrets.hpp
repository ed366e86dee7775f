// Keeps a program's arguments and variables out of results, logs and pages.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace discobench {

/// Four hexadecimal digits that tell one value from another. Whoever tries a million passwords against them
/// pays for scrypt each time, and is left with some fifteen that fit.
std::string short_hash(std::string_view value, std::string_view salt);

/// What a program was given, and might repeat. Numbers below 1000, `true` and `false` are no secrets.
class Secrets {
 public:
  /// Each of its words is one, since a shell may split it.
  void add_argument(std::string_view argument);
  /// NAME=VALUE, of which each word is one.
  void add_variable(std::string_view variable);
  /// NAME=VALUE, from an environment that also holds everyday words: the whole value and its long words.
  void add_inherited(std::string_view variable);

  /// With *** for an argument and ${NAME} for a variable. A text that is `cut_short` may end within one.
  [[nodiscard]] std::string hidden(std::string_view text, bool cut_short = false) const;

 private:
  void add(std::string_view secret, const std::string& label);
  void add_variable(std::string_view variable, std::size_t shortest_word);

  std::map<std::string, std::string> labels_;  // By secret
};

}  // namespace discobench

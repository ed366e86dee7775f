// An inventory as it is written, in either syntax: hosts, groups and their variables.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/error.hpp"

namespace discobench {

struct Variable {
  std::string value;
  Origin origin;
};
using Variables = std::map<std::string, Variable>;

/// Keeps a variable only if discobench uses it. Throws bad input for an unknown discobench_*.
void set_variable(Variables& variables, const std::string& name, Variable variable);

/// Names in the order of their first mention.
class Names {
 public:
  /// Whether it is new.
  bool add(const std::string& name);
  [[nodiscard]] bool contains(const std::string& name) const { return known_.contains(name); }
  [[nodiscard]] const std::vector<std::string>& list() const { return list_; }

 private:
  std::vector<std::string> list_;
  std::set<std::string> known_;
};

struct Groups {
  struct Group {
    Names hosts;
    Names children;
    Variables variables;
    Origin named_as_child;
  };

  Names host_names;
  Names group_names;
  std::map<std::string, Variables> hosts;
  std::map<std::string, Group> groups;
  std::vector<std::string> warnings;

  Groups();
  /// Makes it if it is new.
  Group& group(const std::string& name);
  void add_child(const std::string& parent, const std::string& child, const Origin& origin);

  /// `pattern` is [USER@]HOST[:PORT], where HOST may hold ranges.
  void add_hosts(const std::string& parent, const std::string& pattern, const Origin& origin,
                 const Variables& variables);
};

/// Whether a word can be a user, an address or a name without meaning more to `ssh`, a shell or a path.
bool is_plain_word(std::string_view word, std::string_view also_allowed = {});

}  // namespace discobench

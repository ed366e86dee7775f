// An inventory as it is written, in either syntax: hosts, groups and their variables.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {

struct Variable {
  std::string value;
  Origin origin;
};
using Variables = std::map<std::string, Variable>;

/// Keeps a variable only if discobench uses it. Throws bad input for an unknown discobench_*.
void set_variable(Variables& variables, const std::string& name, Variable variable);

struct Groups {
  struct Group {
    std::set<std::string> hosts;
    std::map<std::string, Origin> children;
    Variables variables;
  };

  std::vector<std::string> order;  // Of the hosts
  std::map<std::string, Variables> hosts;
  std::map<std::string, Group> groups{{"all", {}}, {"ungrouped", {}}};

  /// `pattern` is [USER@]HOST[:PORT], where HOST may hold ranges.
  void add_hosts(const std::string& group, const std::string& pattern, const Origin& origin,
                 const Variables& variables);
};

/// Whether a word can be a user, an address or a name without meaning more to `ssh`, a shell or a path.
bool is_plain_word(std::string_view word, std::string_view also_allowed = {});

/// A plain list is INI without sections.
Groups read_ini_inventory(const std::string& text, const std::string& source);
Groups read_yaml_inventory(const YamlNode& root);
void read_yaml_variables(const YamlNode& map, Variables& variables);

}  // namespace discobench

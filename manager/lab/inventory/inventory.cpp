#include "manager/lab/inventory/inventory.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <optional>

#include "common/file.hpp"
#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "manager/lab/inventory/groups.hpp"

namespace discobench {
namespace {

namespace fs = std::filesystem;

constexpr unsigned max_depth = 100;

bool has_yaml_ending(const fs::path& file) {
  const std::string ending = lower_case(file.extension().string());
  return ending == ".yml" || ending == ".yaml" || ending == ".json";
}

/// Inventories are often just called `hosts`, so the first line that says anything decides.
bool looks_like_yaml(const std::string& text) {
  for (const std::string& whole : split(text, '\n')) {
    const std::string_view line = trim(std::string_view(whole).substr(0, whole.find('#')));
    if (!line.empty()) {
      const std::string_view first_word = line.substr(0, line.find(' '));
      return line[0] == '{' || first_word == "---" || first_word == "-" ||
             (line[0] != ';' && first_word.find(':') == first_word.size() - 1);
    }
  }
  return false;
}

bool is_encrypted(std::string_view text) {
  return trim(text).starts_with("$ANSIBLE_VAULT");
}

void overlay(Variables& variables, const Variables& over) {
  for (const auto& [name, variable] : over) {
    variables[name] = variable;
  }
}

/// Those of NAME, NAME.yml or the files in NAME/, in a folder such as group_vars. Encrypted ones are skipped.
Variables variables_beside(const fs::path& folder, const std::string& name) {
  Variables variables;
  std::error_code ignored;
  std::set<fs::path> files;
  for (const char* ending : {"", ".yml", ".yaml", ".json"}) {
    files.insert(folder / (name + ending));
  }
  for (const auto& entry : fs::recursive_directory_iterator(folder / name, ignored)) {
    const std::string file = entry.path().filename();
    if (file[0] != '.' && !file.ends_with('~') && (has_yaml_ending(file) || !entry.path().has_extension())) {
      files.insert(entry.path());
    }
  }
  for (const fs::path& file : files) {
    if (fs::is_regular_file(file, ignored)) {
      if (const std::string text = read_user_file(file); !is_encrypted(text)) {
        read_yaml_variables(parse_yaml(text, file.string()), variables);
      }
    }
  }
  return variables;
}

/// Reads the variables that discobench uses. No message shows a value, which may be a misplaced secret.
class Values {
 public:
  explicit Values(const Variables& variables) : variables_(variables) {}

  /// Of the first of `names` that is set, as Ansible prefers its older ansible_ssh_* names.
  [[nodiscard]] std::string text(std::initializer_list<const char*> names, const std::string& must_be,
                                 const std::function<bool(const std::string&)>& valid) const {
    for (const std::string name : names) {
      const auto found = variables_.find(name);
      if (found == variables_.end() || found->second.value.empty()) {
        continue;
      }
      const auto& [value, origin] = found->second;
      if (value.find("{{") != std::string::npos || is_encrypted(value)) {
        throw bad_input(origin, name + " is a template or is encrypted, which only Ansible can read",
                        "write the value itself, or leave it to your SSH configuration");
      }
      if (!valid(value)) {
        throw bad_input(origin, name + " must be " + must_be);
      }
      return value;
    }
    return {};
  }

  [[nodiscard]] std::string word(std::initializer_list<const char*> names, const std::string& must_be,
                                 std::string_view also_allowed) const {
    return text(names, must_be, [&](const std::string& value) { return is_plain_word(value, also_allowed); });
  }

  [[nodiscard]] std::string path(std::initializer_list<const char*> names) const {
    return text(names, "a path", [](const std::string& value) { return value.find('\n') == value.npos; });
  }

  /// 0 if it is not set.
  [[nodiscard]] std::uint16_t number(std::initializer_list<const char*> names) const {
    std::uint16_t number = 0;
    std::ignore = text(names, "a number from 1 to 65535", [&](const std::string& value) {
      const char* end = value.data() + value.size();
      return std::from_chars(value.data(), end, number).ptr == end && number != 0;
    });
    return number;
  }

 private:
  const Variables& variables_;
};

InventoryHost host_of(const std::string& name, const Variables& variables) {
  const Values values(variables);
  const std::string address = values.word({"ansible_ssh_host", "ansible_host"}, "a name or an address", ":%");
  const std::string connection =
      values.text({"ansible_connection"}, "ssh or local for a host of the lab", [](const std::string& value) {
        return value.ends_with("ssh") || value.ends_with("local") || value == "smart" || value == "paramiko";
      });
  return {.name = name,
          .address = address.empty() ? name : address,
          .user = values.word({"ansible_ssh_user", "ansible_user"}, "a user's name", "@\\"),
          .ssh_port = values.number({"ansible_ssh_port", "ansible_port"}),
          .key_file = values.path({"ansible_ssh_private_key_file", "ansible_private_key_file"}),
          .local = connection.ends_with("local"),
          .interface = values.word({"discobench_interface"}, "an interface's name or address", ":"),
          .agent_port = values.number({"discobench_port"}),
          .programs = values.path({"discobench_path"})};
}

/// The groups, with what follows from their nesting.
class Hierarchy {
 public:
  Hierarchy(Groups groups, fs::path folder) : written_(std::move(groups)), folder_(std::move(folder)) {
    for (const auto& entry : written_.groups) {
      descend(entry.first, entry.first == "all" ? 0 : 1);
    }
    std::vector<std::tuple<unsigned, unsigned, std::string>> ranks;
    for (const auto& [name, group] : written_.groups) {
      ranks.emplace_back(depths_[name],
                         std::max<unsigned>(Values(group.variables).number({"ansible_group_priority"}), 1),
                         name);
    }
    std::ranges::sort(ranks);
    // The deepest first, so that each finds its children's members complete.
    for (auto rank = ranks.rbegin(); rank != ranks.rend(); ++rank) {
      const std::string& name = std::get<std::string>(*rank);
      members_[name] = written_.groups[name].hosts;
      for (const auto& child : written_.groups[name].children) {
        members_[name].insert(members_[child.first].begin(), members_[child.first].end());
      }
      from_files_[name] = variables_beside(folder_ / "group_vars", name);
      by_precedence_.insert(by_precedence_.begin(), name);
    }
    members_["all"].insert(written_.order.begin(), written_.order.end());
  }

  /// In Ansible's order: groups from the widest to the narrowest, then group_vars/, the host, host_vars/.
  [[nodiscard]] Variables variables_of(const std::string& host) const {
    Variables variables;
    Variables from_files;
    for (const std::string& group : by_precedence_) {
      if (members_.at(group).contains(host)) {
        overlay(variables, written_.groups.at(group).variables);
        overlay(from_files, from_files_.at(group));
      }
    }
    overlay(variables, from_files);
    overlay(variables, written_.hosts.at(host));
    overlay(variables, variables_beside(folder_ / "host_vars", host));
    return variables;
  }

  [[nodiscard]] std::vector<std::string> hosts(const std::string& limit) const {
    std::optional<std::set<std::string>> taken;
    std::set<std::string> left_out;
    for (const std::string& typed : split(limit, ',')) {
      if (const std::string pattern(trim(typed)); pattern.starts_with('!')) {
        left_out.merge(matching(pattern.substr(1)));
      } else if (!pattern.empty()) {
        (taken ? *taken : taken.emplace()).merge(matching(pattern));
      }
    }
    std::vector<std::string> names = written_.order;
    std::erase_if(names, [&](const std::string& name) {
      return left_out.contains(name) || (taken && !taken->contains(name));
    });
    return names;
  }

 private:
  void descend(const std::string& group, unsigned depth) {
    if (const auto known = depths_.find(group); known != depths_.end() && known->second >= depth) {
      return;
    }
    depths_[group] = depth;
    for (const auto& [child, origin] : written_.groups.at(group).children) {
      if (depth > max_depth) {
        throw bad_input(origin, "the group " + quote(child) + " is among its own children");
      }
      descend(child, depth + 1);
    }
  }

  [[nodiscard]] std::set<std::string> matching(const std::string& pattern) const {
    std::set<std::string> found;
    std::vector<std::string> names = by_precedence_;
    names.insert(names.end(), written_.order.begin(), written_.order.end());
    for (const std::string& name : names) {
      if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) {
        found.merge(members_.contains(name) ? std::set(members_.at(name)) : std::set{name});
      }
    }
    if (found.empty()) {
      throw bad_input({"--limit"}, "no host is, or is in, " + quote(pattern), suggestion(pattern, names));
    }
    return found;
  }

  Groups written_;
  fs::path folder_;
  std::map<std::string, unsigned> depths_;
  std::vector<std::string> by_precedence_;
  std::map<std::string, std::set<std::string>> members_;
  std::map<std::string, Variables> from_files_;
};

}  // namespace

Inventory parse_inventory(const std::string& text, const fs::path& file, const std::string& limit) {
  if (text.starts_with("#!") || is_encrypted(text)) {
    throw bad_input({file.string()},
                    "this inventory is a script or is encrypted, which only Ansible can read",
                    "write its hosts to a file with `ansible-inventory -i FILE --list --yaml`");
  }
  const Hierarchy hierarchy(has_yaml_ending(file) || looks_like_yaml(text)
                                ? read_yaml_inventory(parse_yaml(text, file.string()))
                                : read_ini_inventory(text, file.string()),
                            file.parent_path());
  Inventory inventory;
  std::set<std::string> unused;
  for (const std::string& name : hierarchy.hosts(limit)) {
    const Variables variables = hierarchy.variables_of(name);
    inventory.hosts.push_back(host_of(name, variables));
    for (const auto& entry : variables) {
      if (entry.first.ends_with("_args") && unused.insert(entry.first).second) {
        inventory.warnings.push_back(entry.first +
                                     " is not used: put such options in your SSH configuration");
      }
    }
  }
  if (inventory.hosts.empty()) {
    throw bad_input({file.string()}, limit.empty() ? "the inventory names no host" : "--limit leaves no host",
                    "write one host on each line, or use an Ansible inventory");
  }
  return inventory;
}

}  // namespace discobench

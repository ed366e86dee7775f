#include "manager/lab/inventory/inventory.hpp"

#include <charconv>
#include <functional>

#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "manager/lab/inventory/files.hpp"
#include "manager/lab/inventory/hierarchy.hpp"
#include "manager/lab/inventory/limit.hpp"

namespace discobench {
namespace {

namespace fs = std::filesystem;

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

Inventory inventory_of(Hierarchy hierarchy, const fs::path& source, const std::string& limit) {
  Inventory inventory;
  std::set<std::string> unused;
  for (const std::string& name : hosts_within(limit, hierarchy)) {
    const Variables variables = hierarchy.variables_of(name);
    inventory.hosts.push_back(host_of(name, variables));
    for (const auto& entry : variables) {
      if (entry.first.ends_with("_args")) {
        unused.insert(entry.first);
      }
    }
  }
  if (inventory.hosts.empty()) {
    throw bad_input({source.string()},
                    hierarchy.hosts().empty() ? "the inventory names no host" : "--limit leaves no host",
                    "write one host on each line, or use an Ansible inventory");
  }
  inventory.warnings = hierarchy.warnings();
  for (const std::string& name : unused) {
    inventory.warnings.push_back(name + " is not used: put such options in your SSH configuration");
  }
  return inventory;
}

}  // namespace

Inventory parse_inventory(const std::string& text, const fs::path& file, const std::string& limit) {
  Groups groups;
  read_inventory_file(text, file, groups);
  return inventory_of({std::move(groups), file.parent_path()}, file, limit);
}

Inventory read_inventory(const fs::path& path, const std::string& limit) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    return parse_inventory(read_user_file(path, {"--lab"}), path, limit);
  }
  Groups groups;
  read_inventory_folder(path, groups);
  return inventory_of({std::move(groups), path}, path, limit);
}

}  // namespace discobench

#include "manager/lab/inventory/yaml_syntax.hpp"

#include "common/text.hpp"

namespace discobench {
namespace {

using Kind = YamlNode::Kind;

/// An entry with nothing after its colon counts as an empty map.
const std::vector<YamlNode>& entries_of(const YamlNode& node, std::string_view what) {
  if (node.kind == Kind::list || !node.text.empty()) {
    throw bad_input(node.origin, std::string(what) + " must be a map",
                    "write each entry as `name:` or `name: value`");
  }
  return node.children;
}

/// Ansible's map of hosts, or the list or the single name that people write in its place.
void read_hosts(const YamlNode& node, const std::string& group, Groups& groups) {
  if (node.kind == Kind::list) {
    for (const YamlNode& item : node.children) {
      read_hosts(item, group, groups);
    }
  } else if (!node.text.empty()) {
    groups.add_hosts(group, node.text, node.origin, {});
  } else {
    for (const YamlNode& host : node.children) {
      Variables variables;
      read_yaml_variables(host, variables);
      groups.add_hosts(group, host.key, host.key_origin(), variables);
    }
  }
}

void read_group(const YamlNode& node, Groups& groups) {
  if (!is_plain_word(node.key)) {
    throw bad_input(node.key_origin(), "this is not a group's name", "use letters, digits and _");
  }
  Groups::Group& group = groups.group(node.key);
  if (node.kind == Kind::list) {
    read_hosts(node, node.key, groups);
    return;
  }
  for (const YamlNode& part : entries_of(node, "the group " + quote(node.key))) {
    if (part.key == "hosts") {
      read_hosts(part, node.key, groups);
    } else if (part.key == "vars") {
      read_yaml_variables(part, group.variables);
    } else if (part.key == "children" && is_plain_word(part.text)) {
      groups.add_child(node.key, part.text, part.origin);
    } else if (part.key == "children") {
      for (const YamlNode& child : entries_of(part, "`children`")) {
        groups.add_child(node.key, child.key, child.key_origin());
        read_group(child, groups);
      }
    } else {
      throw bad_input(part.key_origin(), "the group " + quote(node.key) + " cannot have " + quote(part.key),
                      suggestion(part.key, {"hosts", "vars", "children"}));
    }
  }
}

}  // namespace

void read_yaml_variables(const YamlNode& map, Variables& variables) {
  for (const YamlNode& entry : entries_of(map, "a host's or a group's variables")) {
    // A list or a map is wrong only for a variable that is used, whose own check then refuses this.
    set_variable(variables, entry.key, {entry.kind == Kind::scalar ? entry.text : "\n", entry.key_origin()});
  }
}

void read_yaml_inventory(const YamlNode& root, Groups& groups) {
  if (root.kind == Kind::list) {
    read_hosts(root, "ungrouped", groups);
    return;
  }
  for (const YamlNode& group : entries_of(root, "an inventory")) {
    if (group.key == "plugin" && group.kind == Kind::scalar) {
      throw bad_input(group.origin, "this inventory needs one of Ansible's plugins",
                      "write its hosts to a file with `ansible-inventory -i FILE --list --yaml`");
    }
    read_group(group, groups);
  }
}

}  // namespace discobench

// An inventory, or a file of variables, in Ansible's YAML syntax.
#pragma once

#include "manager/campaign/yaml.hpp"
#include "manager/lab/inventory/groups.hpp"

namespace discobench {

/// Both add to what earlier files have given.
void read_yaml_inventory(const YamlNode& root, Groups& groups);
void read_yaml_variables(const YamlNode& map, Variables& variables);

}  // namespace discobench

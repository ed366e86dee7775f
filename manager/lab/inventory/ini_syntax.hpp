// An inventory in Ansible's INI syntax. A plain list is INI without sections.
#pragma once

#include <string>

#include "manager/lab/inventory/groups.hpp"

namespace discobench {

/// Adds to what earlier files have given.
void read_ini_inventory(const std::string& text, const std::string& source, Groups& groups);

}  // namespace discobench

// Ansible's host patterns, as --limit takes them.
#pragma once

#include <string>
#include <vector>

#include "manager/lab/inventory/hierarchy.hpp"

namespace discobench {

/// The hosts that a pattern of Ansible's --limit takes, in the inventory's order. Throws bad input.
std::vector<std::string> hosts_within(const std::string& limit, const Hierarchy& hierarchy);

}  // namespace discobench

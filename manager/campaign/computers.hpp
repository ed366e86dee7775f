// Which of a robot's computers each node of its topology runs on.
#pragma once

#include <string>
#include <vector>

#include "common/schema/topology.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {

/// Fills in the topology's computers, in the order of the file's own list if it has one, and that of each
/// node that names none: its process's, or else the first. Throws bad input at a line of `source`.
void assign_computers(Topology& topology, const std::vector<YamlNode>& listed, const std::string& source);

}  // namespace discobench

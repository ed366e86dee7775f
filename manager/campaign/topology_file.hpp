// Reads the file that the `topology` key names.
#pragma once

#include <string>

#include "manager/plan/topology.hpp"

namespace discobench {

/// Throws bad input, with the line.
Topology read_topology(const std::string& text, const std::string& source);

}  // namespace discobench

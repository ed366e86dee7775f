// Reads a topology.
#pragma once

#include <string>

#include "common/schema/topology.hpp"

namespace discobench {

/// Throws bad input, with the line.
Topology read_topology(const std::string& text, const std::string& source);

}  // namespace discobench

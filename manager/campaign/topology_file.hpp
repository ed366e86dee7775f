// Reads a topology.
#pragma once

#include <string>

#include "common/schema/topology.hpp"

namespace discobench {

/// A file of that size holds as many endpoints as a topology may have.
inline constexpr std::size_t largest_topology_mebibytes = 48;

/// Throws bad input, with the line.
Topology read_topology(const std::string& text, const std::string& source);

}  // namespace discobench

// A captured system as a topology file: one node for each participant, with all of its endpoints.
#pragma once

#include <string>
#include <vector>

#include "monitor/analysis/captures/analysis.hpp"

namespace discobench::captures {

struct CapturedTopology {
  std::string json;
  std::size_t nodes = 0;
  std::size_t endpoints = 0;
  std::vector<std::string> warnings;  // Where it differs from what was captured
};

/// Of the participants at these addresses, or of all. Throws bad input if they announced no endpoint.
CapturedTopology topology_of(const Analysis& analysis, const std::vector<std::string>& addresses);

}  // namespace discobench::captures

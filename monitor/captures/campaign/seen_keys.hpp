// The campaign keys that a capture shows of some of its participants.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "monitor/captures/campaign/topology.hpp"

namespace discobench::captures {

struct SeenKeys {
  std::vector<std::pair<std::string, std::string>> keys;  // With their values, as YAML has them
  std::vector<std::string> unseen;  // Sentences about what stays at its default, or is a guess
};

/// Where the participants differ, most of them decide.
SeenKeys keys_seen(const Analysis& analysis, const Processes& processes);

}  // namespace discobench::captures

// What looks wrong with a captured system, and what the capture cannot show.
#pragma once

#include <string>
#include <vector>

#include "monitor/analysis/captures/analysis.hpp"

namespace discobench::captures {

/// What looks wrong with the system.
struct Problem {
  std::string kind;
  std::string text;
};
std::vector<Problem> problems_in(const Analysis& analysis);

/// What the capture cannot show.
std::vector<std::string> limits_of(const Analysis& analysis);

}  // namespace discobench::captures

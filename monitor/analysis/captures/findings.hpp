// What looks wrong with a captured system, and what the capture cannot show.
#pragma once

#include <string>
#include <vector>

#include "common/schema/notice.hpp"
#include "monitor/analysis/captures/analysis.hpp"

namespace discobench::captures {

/// What looks wrong with the system.
struct Problem {
  std::string kind;
  std::string text;
};
std::vector<Problem> problems_in(const Analysis& analysis);

/// What the capture cannot show.
Notices limits_of(const Analysis& analysis);

}  // namespace discobench::captures

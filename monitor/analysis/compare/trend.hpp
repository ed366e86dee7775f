// A figure across many results, and where it changed. docs/compare.md gives the method.
#pragma once

#include <string>
#include <vector>

#include "monitor/analysis/compare/comparison.hpp"

namespace discobench {

struct NamedSide {
  std::string name;
  Side side;
};

/// One criterion at one point, in each result that has the point.
struct Track {
  struct Entry {
    std::size_t result = 0;
    Finding::Sample sample;
    /// Against the result at which the figure last changed. The first entry has none.
    std::optional<Finding> finding;
    std::size_t against = 0;
  };

  std::string point;
  Criterion criterion;
  std::vector<Entry> entries;
};

struct Trend {
  std::vector<Track> tracks;
  std::vector<std::string> warnings;  // All that differs between neighbouring results, besides their figures
};

/// It refers to the results, which must outlive it. Throws bad input if they ran different tests.
Trend trend_of(const std::vector<NamedSide>& results, const std::vector<Criterion>& criteria);

}  // namespace discobench

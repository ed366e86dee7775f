// Did it regress? docs/compare.md gives the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "monitor/analysis/compare/criteria.hpp"
#include "monitor/analysis/compare/pairing.hpp"
#include "monitor/analysis/compare/statistics.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

/// The chance that any of a comparison's intervals misses its true value.
inline constexpr double comparison_alpha = 0.05;

/// `inconclusive`: the interval allows both a change within the margin and one past it.
enum class Change : std::uint8_t { better, same, worse, inconclusive, too_few };

std::string word_for(Change change);
Tone tone_of(Change change);

/// One criterion at one pair of points.
struct Finding {
  struct Sample {
    std::size_t runs = 0;
    std::optional<double> median;  // For the share of stalls, that share
  };

  Pair pair;
  Criterion criterion;
  Sample base;
  Sample next;
  std::optional<Interval> difference;  // New minus base
  std::optional<Interval> ratio;       // New over base; not for the share of stalls
  Change change = Change::too_few;
  /// Short of `worse`: the regression past the margin that its interval still allows, in the margin's unit.
  std::optional<double> hidden_percent;
  bool looks_worse = false;  // `inconclusive`, and the estimate is a regression past the margin
  std::string note;
};

struct Comparison {
  v1::Test test = v1::TEST_UNSPECIFIED;
  Pairing pairing;
  std::vector<Finding> findings;
  std::vector<std::string> warnings;
  std::size_t runs_needed = 0;  // On each side of each pair, for every row to have an interval

  /// A regression, or else too little to go on, or else success.
  [[nodiscard]] ExitStatus status() const;
  /// Whether it has found no regression, and has not ruled out a plain one either.
  [[nodiscard]] bool wants_more_runs() const;
};

/// As if it were a comparison's only row.
Finding judge_alone(const Pair& pair, const Criterion& criterion);

/// It refers to the sides, which must outlive it. Throws bad input if they ran different tests.
Comparison compare(const Side& base, const Side& next, const Field* by,
                   const std::vector<Criterion>& criteria);

}  // namespace discobench

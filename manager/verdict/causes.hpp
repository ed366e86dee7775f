// The causes of an incomplete run, each as a function that looks for its evidence.
#pragma once

#include <optional>
#include <string>

#include "manager/verdict/facts.hpp"

namespace discobench {

struct LikelyCause {
  v1::Cause cause;
  std::string evidence;
  std::string remedy;
};

/// What rules completion out, however long the run would wait.
std::optional<LikelyCause> find_blocking_cause(const Facts& facts, const Verdict& verdict);
/// What only slows a run down.
std::optional<LikelyCause> find_slowing_cause(const Facts& facts, const Verdict& verdict);

/// Both libraries repeat their first announcement within this, so silence for longer means something.
inline constexpr double announcing_seconds = 1;

}  // namespace discobench

// Each cause of an incomplete run is a function that looks for its evidence, and gives this.
#pragma once

#include <string>

#include "manager/plan/remedy.hpp"
#include "proto/results.pb.h"

namespace discobench {

struct LikelyCause {
  v1::Cause cause;
  std::string evidence;
  Remedy remedy;
};

/// Both libraries repeat their first announcement within this, so silence for longer means something.
inline constexpr double announcing_seconds = 1;

}  // namespace discobench

// What a run's observations amount to: its status, the reason, and what its reader should be warned of.
#pragma once

#include "manager/verdict/facts.hpp"

namespace discobench {

/// `run` has the run's id, point, repetition and attempt.
Verdict judge(v1::Run run, const Facts& facts);

}  // namespace discobench

// Figures that a run could not measure rightly are left out, and the rest stand.
#pragma once

#include "manager/verdict/facts.hpp"

namespace discobench {

/// Before the run is summarised. It adds a warning that says what is missing, and why.
void withhold_doubtful_figures(const Facts& facts, Verdict& verdict, v1::SystemResult& system);

}  // namespace discobench

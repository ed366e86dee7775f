// When a run is given which of the catalogue's warnings.
#pragma once

#include "manager/verdict/facts.hpp"

namespace discobench {

/// For a run that has its status and its metrics.
void add_warnings(const Facts& facts, Verdict& verdict);

}  // namespace discobench

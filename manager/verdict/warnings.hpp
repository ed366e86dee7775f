// What a run's reader must be warned of. docs/method.md lists it all.
#pragma once

#include "manager/verdict/facts.hpp"

namespace discobench {

/// For a run that has its status and its metrics.
void add_warnings(const Facts& facts, Verdict& verdict);

}  // namespace discobench

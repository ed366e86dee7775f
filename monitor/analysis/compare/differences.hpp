// All that differs between a comparison's sides, besides their figures.
#pragma once

#include "monitor/analysis/compare/pairing.hpp"

namespace discobench {

/// The labs, the points without a twin, each pair's keys, libraries and files, and its runs' warnings and
/// stalls. `pairing` still has the pairs that were skipped on both sides.
Notices name_differences(const Side& base, const Side& next, const Pairing& pairing, const Field* by);

/// The warnings and stalls of a pair's runs, each with its side.
Notices warnings_of(const Pair& pair);

bool is_skipped(const Pair& pair);

}  // namespace discobench

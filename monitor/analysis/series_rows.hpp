// The table per series.
#pragma once

#include <vector>

#include "monitor/results/filter.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

/// A row for each series that has a point in the filter: a search's limit, and the growth exponents. Throws
/// bad input unless the test is of discovery.
Table series_table(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, const Filter& filter = {});

}  // namespace discobench

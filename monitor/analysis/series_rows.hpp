// `export --per series`.
#pragma once

#include <vector>

#include "monitor/results/filter.hpp"
#include "monitor/results/table_writer.hpp"

namespace discobench {

/// A row for each series that has a point in the filter: a search's limit, and the growth exponents.
void export_series(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, const Filter& filter,
                   TableWriter& writer);

}  // namespace discobench

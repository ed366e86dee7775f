// A trend as people and spreadsheets see it.
#pragma once

#include <vector>

#include "monitor/analysis/compare/trend.hpp"
#include "monitor/table/table.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// A row for each entry.
Table trend_table(const Trend& trend, const std::vector<NamedSide>& results);

v1::View view_of(const Trend& trend, const std::vector<NamedSide>& results);

}  // namespace discobench

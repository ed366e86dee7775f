// The tables of `discobench export`.
#pragma once

#include "monitor/analysis/rows.hpp"

namespace discobench {

void export_table(const Store& store, const ExportOptions& options, const TakePart& take);

}  // namespace discobench

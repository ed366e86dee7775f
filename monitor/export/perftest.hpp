// Results in the layout of RTI Perftest.
#pragma once

#include <ostream>

#include "monitor/analysis/rows.hpp"

namespace discobench {

/// RTI Perftest's summary: its header, and a row for each sample size. If the rows differ in another
/// key too, each series is a block of its own, under a line that starts with '#' and names it.
/// Throws bad input unless the results are of latency or throughput, per point or per run.
void export_perftest(const Store& store, const ExportOptions& options, std::ostream& out);

}  // namespace discobench

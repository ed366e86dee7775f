// Latency and throughput as the terminal shows them.
#pragma once

#include <string>
#include <vector>

#include "manager/terminal/columns.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {

/// What the figures of `add_exchange_columns` are.
std::string exchange_caption(v1::Test test);

/// Adds a header to the first of `rows`, and each summary's figures to one of the rest.
void add_exchange_columns(const std::vector<PointSummary>& summaries, Rows& rows);

/// "median latency 12.3 us, 1000 samples", for a complete run.
std::string exchange_outcome(const v1::Run& run);

}  // namespace discobench

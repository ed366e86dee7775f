// A capture's analysis as people see it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "monitor/analysis/captures/analysis.hpp"
#include "monitor/table/table.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// Each shows up to `most_rows`. They come with their keys on the page.
std::vector<std::pair<std::string, Table>> capture_tables(const captures::Analysis& analysis,
                                                          std::size_t most_rows);

/// Its name, its counts, its warnings and its opening.
v1::View capture_overview(const captures::Analysis& analysis, const std::string& name);

/// The same, with the tables and the timeline.
v1::View view_of(const captures::Analysis& analysis, const std::string& name, std::size_t most_rows);

}  // namespace discobench

// A capture's analysis as people see it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "monitor/captures/findings/limits.hpp"
#include "monitor/table/table.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// Each with its key on the page.
using KeyedTables = std::vector<std::pair<std::string, Table>>;

/// Each shows up to `most_rows`.
KeyedTables capture_tables(const captures::Analysis& analysis, const std::vector<captures::Problem>& problems,
                           std::size_t most_rows);

/// Its name, its counts, its warnings and its opening.
v1::View capture_overview(const captures::Analysis& analysis, const std::vector<captures::Problem>& problems,
                          const std::string& name);

/// The same, with the tables and the timeline.
v1::View view_of(const captures::Analysis& analysis, const std::vector<captures::Problem>& problems,
                 const std::string& name, std::size_t most_rows);

// The parts that the page of `watch` has too.
std::string name_of_files(const std::vector<std::string>& captures);
void add_count(v1::View& view, const std::string& label, double count);
/// What looks wrong, or how far the checks prove that nothing is.
void say_verdict(v1::View& view, const std::vector<captures::Problem>& problems,
                 const std::vector<captures::Check>& checks);
Table checks_table(const std::vector<captures::Check>& checks);
/// From the columns of `per_interval`, whose times count from `zero_ns`.
v1::RunTimeline capture_timeline(const Table& intervals, const std::deque<captures::Storm>& storms,
                                 std::int64_t zero_ns = 0);

}  // namespace discobench

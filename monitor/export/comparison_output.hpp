// A comparison for people, for programs and for CI servers.
#pragma once

#include <string>

#include "monitor/analysis/compare/comparison.hpp"
#include "monitor/export/junit.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

/// A row for each finding. An unbounded figure is exported as an empty cell.
Table comparison_table(const Comparison& comparison);

/// One sentence.
std::string verdict_of(const Comparison& comparison);

/// For a pull request: the verdict, the rows that are not the same, and the warnings. `sides` names them.
std::string markdown_summary(const Comparison& comparison, const std::string& sides);

TestSuite as_suite(const Comparison& comparison, const std::string& name);

}  // namespace discobench

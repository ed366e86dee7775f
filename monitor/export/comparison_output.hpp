// A comparison for people, for programs and for CI servers.
#pragma once

#include "monitor/analysis/answers.hpp"
#include "monitor/analysis/compare/comparison.hpp"
#include "monitor/export/junit.hpp"
#include "monitor/results/table_writer.hpp"

namespace discobench {

/// Its note ends in the count of each verdict.
Answer as_answer(const Comparison& comparison);

/// A row for each finding. An unbounded figure is an empty cell.
void export_comparison(const Comparison& comparison, TableWriter& writer);

TestSuite as_suite(const Comparison& comparison, const std::string& name);

}  // namespace discobench

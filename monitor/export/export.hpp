// The forms in which a table is printed.
#pragma once

#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <vector>
#include "monitor/analysis/answers.hpp"
#include "monitor/analysis/compare/comparison.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/results/table_writer.hpp"
#include "proto/results.pb.h"

namespace discobench {

// Results in the JUnit XML that CI servers read.

struct TestCase {
  /// A failure is a finding. An error is the lack of one, which must not pass either.
  enum class Result : std::uint8_t { pass, failure, error, skipped };

  std::string group;
  std::string name;
  Result result = Result::pass;
  std::string message;
  double time_s = 0;
  std::vector<std::string> warnings;
};

struct TestSuite {
  std::string name;
  std::vector<TestCase> cases;
  std::string output;
};

/// A case for each point, or for each series of a search, and one for each threshold at each of them.
TestSuite as_suite(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

/// Makes the file's folder. Throws bad input, at --junit, if the file could not be written later.
void prepare_junit(const std::filesystem::path& file);

void write_junit(const std::filesystem::path& file, const TestSuite& suite);

std::unique_ptr<TableWriter> csv_writer(std::ostream& out);
/// An array with an object for each row; an empty cell is null.
std::unique_ptr<TableWriter> json_writer(std::ostream& out);
std::unique_ptr<TableWriter> markdown_writer(std::ostream& out);
/// So that none of it is taken for markup.
std::string markdown_text(const std::string& text);
/// Its title, its table, and the lines of its note as a list. None of those may begin with a user's text.
std::string markdown_of(const Answer& answer);

void export_table(const Store& store, const ExportOptions& options, TableWriter& writer);

/// RTI Perftest's summary: its header, and a row for each sample size. If the rows differ in another
/// key too, each series is a block of its own, under a line that starts with '#' and names it.
/// Throws bad input unless the results are of latency or throughput, per point or per run.
void export_perftest(const Store& store, const ExportOptions& options, std::ostream& out);

// A comparison for people, for programs and for CI servers.

/// Its note ends in the count of each verdict.
Answer as_answer(const Comparison& comparison);

/// One sentence.
std::string verdict_of(const Comparison& comparison);

/// For a pull request: the verdict, the rows that are not the same, and the warnings. `sides` names them.
std::string markdown_summary(const Comparison& comparison, const std::string& sides);

/// A row for each finding. An unbounded figure is an empty cell.
void export_comparison(const Comparison& comparison, TableWriter& writer);

TestSuite as_suite(const Comparison& comparison, const std::string& name);

}  // namespace discobench

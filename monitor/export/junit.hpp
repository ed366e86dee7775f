// Results in the JUnit XML that CI servers read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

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

}  // namespace discobench

// The latest case of each kind of trouble in a campaign. docs/monitor.md describes them.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "proto/live.pb.h"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr double saturated_percent = 90;

/// Printable, and short enough for a line of the page.
std::string shortened(std::string_view text);

class ProblemLog {
 public:
  /// What is raised from here on belongs to a new attempt at this run. `settings` names its point.
  void open_attempt(std::uint32_t run, std::string settings);
  /// `host` may be empty.
  void raise(v1::Problem::Kind kind, const std::string& host, const std::string& text);
  /// Raises what the attempt's result shows, and settles what it has mended.
  void judge_outcome(const v1::Run& run);
  void note_over(v1::Problem::Kind kind);

  /// Empty unless it has come up in this attempt.
  [[nodiscard]] std::string current_text(v1::Problem::Kind kind) const;
  /// The gravest first.
  void add_to(v1::Live& live) const;

 private:
  void explain(v1::Problem::Kind kind, const v1::Diagnosis& diagnosis);

  std::map<v1::Problem::Kind, v1::Problem> problems_;
  std::uint32_t run_id_ = 0;
  std::string settings_;
};

}  // namespace discobench

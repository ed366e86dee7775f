// What a capture cannot show, and so how far each problem's absence is proven.
#pragma once

#include "common/schema/notice.hpp"
#include "monitor/captures/findings/problems.hpp"

namespace discobench::captures {

Notices limits_of(const Analysis& analysis);

struct Check {
  enum class Outcome : std::uint8_t { found, clear, partial, not_shown };
  static constexpr std::array names{"found", "clear", "partial", "not-shown"};

  ProblemKind kind{};
  Outcome outcome = Outcome::clear;
  std::string scope;  // What was checked, and what could not be
};

/// One for each kind of problem.
std::vector<Check> checks_of(const Analysis& analysis, const std::vector<Problem>& problems);

inline constexpr const char* never_on_the_wire =
    "No capture shows CPU load, full socket buffers, a program that never sends, shared memory, TCP or "
    "Zenoh.";

}  // namespace discobench::captures

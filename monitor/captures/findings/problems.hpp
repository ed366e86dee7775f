// What looks wrong with a captured system. docs/captures.md says what each kind means.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "monitor/captures/findings/analysis.hpp"

namespace discobench::captures {

enum class ProblemKind : std::uint8_t {
  incompatible_qos,
  different_types,
  unanswered,
  unmet,
  one_way,
  failed_handshake,
  unfinished,
  expired_lease,
  silent,
  restart,
  storm,
  loss,
};

/// By `ProblemKind`. Users' scripts have them, so they never change.
inline constexpr std::array problem_names{
    "incompatible-qos", "different-types", "unanswered", "unmet",   "one-way", "failed-handshake",
    "unfinished",       "expired-lease",   "silent",     "restart", "storm",   "loss"};

inline const char* name_of(ProblemKind kind) {
  return problem_names[static_cast<std::size_t>(kind)];
}

struct Problem {
  ProblemKind kind{};
  std::string cause;       // As `run` names it, or a storm's trigger; empty unless the wire tells
  std::int64_t at_ns = 0;  // When it began
  std::string text;
  std::string subject;  // The same for as long as it is the same problem
  std::int64_t until_ns = never;
};

/// The earliest first.
std::vector<Problem> problems_in(const Analysis& analysis);

}  // namespace discobench::captures

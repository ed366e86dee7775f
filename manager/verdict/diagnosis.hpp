// The likeliest cause of an incomplete run, and what its libraries logged.
#pragma once

#include <optional>
#include <vector>

#include "manager/verdict/facts.hpp"

namespace discobench {

/// `verdict` has its hosts and participants.
std::optional<v1::Diagnosis> diagnose(const Facts& facts, const Verdict& verdict);

/// The hosts' groups of log lines as one list, the commonest first.
std::vector<v1::LogGroup> merge_log_groups(const v1::Observation& seen);

}  // namespace discobench

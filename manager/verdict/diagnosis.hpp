// Why a run is incomplete. docs/answers.md lists the causes and what counts as evidence of each.
#pragma once

#include <vector>

#include "manager/verdict/facts.hpp"

namespace discobench {

/// `verdict` has the run's hosts and participants.
v1::Diagnosis diagnose(const Facts& facts, const Verdict& verdict);

/// The hosts' groups of log lines as one list, the commonest first.
std::vector<v1::LogGroup> merge_log_groups(const v1::Observation& seen);

}  // namespace discobench

// A run's diagnosis as lines of text.
#pragma once

#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// "host1 with host2: 4 (participant 0's writer on ... lacks participant 3)", the largest first.
std::vector<std::string> describe_gaps(const v1::Diagnosis& diagnosis);

/// "6 lines from 3 participants: ...", the commonest first.
std::vector<std::string> describe_log_groups(const v1::Run& run);

}  // namespace discobench

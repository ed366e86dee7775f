// Why a step did not recover. These give nothing unless the run's time ran out in one.
#pragma once

#include <optional>
#include <string>

#include "manager/verdict/facts.hpp"
#include "manager/verdict/likely_cause.hpp"

namespace discobench {

/// `shortfall` tells of the missing matches, if there are any.
std::string why_no_recovery(const Facts& facts, const std::string& shortfall);
std::optional<LikelyCause> step_blocked(const Facts& facts, const Verdict& verdict);
/// Where nothing blocks it, and yet it gains no match.
std::optional<LikelyCause> not_rediscovered(const Facts& facts, const Verdict& verdict);
/// After a `readdress`.
std::optional<LikelyCause> lost_address(const Facts& facts, const Verdict& verdict);

}  // namespace discobench

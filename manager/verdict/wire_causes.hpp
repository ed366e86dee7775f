// Why a run whose completion is read from the wire is incomplete.
#pragma once

#include <optional>
#include <string>

#include "manager/verdict/facts.hpp"
#include "manager/verdict/likely_cause.hpp"

namespace discobench {

std::string wire_shortfall(const Facts& facts, const Verdict& verdict);
std::optional<LikelyCause> blocked_on_the_wire(const Facts& facts, const Verdict& verdict);

}  // namespace discobench

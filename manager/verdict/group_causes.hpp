// Why the participants of different groups did not match.
#pragma once

#include <optional>

#include "manager/verdict/facts.hpp"
#include "manager/verdict/likely_cause.hpp"

namespace discobench {

/// Where the groups' settings or libraries show why.
std::optional<LikelyCause> groups_at_odds(const Facts& facts, const Verdict& verdict);
/// Where only the gaps point to them.
std::optional<LikelyCause> groups_unmet(const Facts& facts, const Verdict& verdict);

}  // namespace discobench

// What rules completion out, however long the run would wait.
#pragma once

#include <optional>

#include "manager/verdict/facts.hpp"
#include "manager/verdict/likely_cause.hpp"

namespace discobench {

std::optional<LikelyCause> find_blocking_cause(const Facts& facts, const Verdict& verdict);

}  // namespace discobench

// The causes that only slow a run down. Several can have evidence at once, and the one that weighs most is
// named.
#pragma once

#include <optional>

#include "manager/verdict/facts.hpp"
#include "manager/verdict/likely_cause.hpp"

namespace discobench {

std::optional<LikelyCause> find_slowing_cause(const Facts& facts, const Verdict& verdict);
/// Among those that drop or delay datagrams.
std::optional<LikelyCause> find_cause_in_network(const Facts& facts, const Verdict& verdict);
/// Among those of a modelled link: it was full, lost announcements, or is too long for the timeout.
std::optional<LikelyCause> slow_links(const Facts& facts, const Verdict& verdict);

}  // namespace discobench

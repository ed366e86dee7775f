// The entries of the table of refusals that are about layouts, computers and addresses.
#pragma once

#include <vector>

#include "manager/points/refusal_table.hpp"

namespace discobench {

/// They come before the first entry that is about the lab's hosts.
std::vector<Refusal> with_layout_refusals(std::vector<Refusal> table);

}  // namespace discobench

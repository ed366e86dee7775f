#pragma once

#include <string>
#include <vector>

namespace discobench {

using Rows = std::vector<std::vector<std::string>>;

/// Lines of aligned columns: the first `left` of them to the left, and the others to the right.
std::string in_columns(const Rows& rows, std::size_t left);

}  // namespace discobench

#pragma once

#include <string>

namespace discobench {

/// Campaign.method. docs/results.md says what each revision changed.
inline constexpr unsigned method_revision = 1;

std::string version();

}  // namespace discobench

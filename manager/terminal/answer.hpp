#pragma once

#include <string>

#include "monitor/analysis/answers.hpp"

namespace discobench {

/// Its title, its table and its note.
std::string describe_answer(const Answer& answer);

}  // namespace discobench

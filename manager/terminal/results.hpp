// What the terminal shows of results.
#pragma once

#include <string>

#include "monitor/table/table.hpp"
#include "monitor/view/view.hpp"

namespace discobench {

/// Its title, its rows and its note.
std::string draw_answer(const Table& table);

/// The opening, the main figures of each point, what to be wary of, why runs stalled, and the answers.
std::string draw_results(const Recap& recap);

}  // namespace discobench

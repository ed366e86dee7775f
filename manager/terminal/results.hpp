// Draws the view model as text.
#pragma once

#include "proto/view.pb.h"

namespace discobench {

/// Its title, its rows and its note.
std::string draw_answer(const v1::Table& table);

/// The main figures of each point, what to be wary of, why runs stalled, and the answers.
std::string draw_results(const v1::View& view);

}  // namespace discobench

// What the terminal shows before a campaign and after it.
#pragma once

#include <string>
#include <vector>
#include "manager/points/points.hpp"
#include "proto/view.pb.h"

namespace discobench {

using Rows = std::vector<std::vector<std::string>>;

/// Of standard output; 132 if that is no terminal.
std::size_t terminal_width();

/// Breaks at spaces, where it can.
std::vector<std::string> wrapped(const std::string& text, std::size_t width);

/// Lines of aligned columns, which fit the width: the first `left` of them to the left, and the others to the
/// right. Neighbours with the same entry in `groups` have it as a title over them.
std::string in_columns(const Rows& rows, std::size_t left, const std::vector<std::string>& groups = {},
                       std::size_t width = terminal_width());

// What the terminal says before a campaign.

/// The overrides and the skipped points, each once, with the points that it concerns.
std::vector<std::string> notes_on(const v1::Campaign& campaign);

/// Likewise the warnings that are known before any run.
std::vector<std::string> warnings_on(const v1::Campaign& campaign);

/// Each point's placement, matches and memory, and the order of the runs.
std::string describe_plans(const ResolvedCampaign& campaign);

/// Its title, its rows and its note.
std::string draw_answer(const v1::Table& table);

/// The opening, the main figures of each point, what to be wary of, why runs stalled, and the answers.
std::string draw_results(const v1::View& view);

}  // namespace discobench

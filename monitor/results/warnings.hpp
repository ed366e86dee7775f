// The stored notices, as tables and views show them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

using Notices = std::vector<v1::Notice>;

/// Its own caveats, warnings and disturbances, without those of its parts.
Notices warnings_of(const v1::Campaign& campaign);
Notices warnings_of(const v1::Point& point);
Notices warnings_of(const v1::Run& run);
Notices overrides_of(const v1::Point& point);
/// Why the point, or any of these runs of it, was skipped.
Notices skips_of(const v1::Point& point, std::span<const v1::Run* const> runs);

/// By a CPU quota or by other programs: what lies outside the system that is measured.
bool is_disturbed(const v1::Run& run);

/// The warnings of the runs and of their points, each once. Of those that have a size, the largest of each
/// code.
Notices merge_warnings(std::span<const v1::Point* const> points, std::span<const v1::Run* const> runs);

std::vector<std::string> texts_of(const Notices& notices);
/// Each code once.
std::string codes_cell(const Notices& notices);

/// The cells `warnings` and `warning_codes`. What holds for the whole campaign casts doubt on each of its
/// figures too.
std::string warnings_cell(const v1::Campaign& campaign, const Notices& own);
std::string warning_codes_cell(const v1::Campaign& campaign, const Notices& own);

}  // namespace discobench

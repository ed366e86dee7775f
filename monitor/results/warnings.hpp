// The warnings that go with a figure, wherever it is shown.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

/// Those of the runs and of their points, each once. Of each kind of disturbance, the largest.
std::vector<std::string> merge_warnings(std::span<const v1::Point* const> points,
                                        std::span<const v1::Run* const> runs);

/// As one cell. What holds for the whole campaign casts doubt on each of its figures too.
std::string warnings_cell(const v1::Campaign& campaign, const std::vector<std::string>& own);

}  // namespace discobench

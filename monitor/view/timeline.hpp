// A run over time, from its hosts' intervals.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/results/store.hpp"
#include "monitor/table/table.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// In the unit of that type's that suits the values.
v1::RunTimeline::Line line_of(const std::string& label, const std::vector<double>& values,
                              const ColumnType& type);

/// For the `id` and the `attempt` of the run. Nothing if none was stored.
std::optional<v1::RunTimeline> timeline_of(const Store& store, const v1::Run& run);

}  // namespace discobench

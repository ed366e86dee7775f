// The main figures of each point.
#pragma once

#include "monitor/view/source.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// For the page: a table for each clock.
void add_point_tables(const ViewSource& source, v1::View& view);

/// For the terminal: one table in all.
Table brief_points_table(const ViewSource& source);
/// The same with one figure for each metric.
Table headline_table(const ViewSource& source);

}  // namespace discobench

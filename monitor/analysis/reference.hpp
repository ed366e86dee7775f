// A published table, to lay over the charts. docs/monitor.md describes its form.
#pragma once

#include <string>
#include <string_view>

#include "monitor/table/table.hpp"

namespace discobench {

/// Reads the CSV `text` of `file`, for the results of `test`. Its columns are keys and metrics, as the export
/// per point names them. `wide` is KEY=METRIC if the file has a column of that metric for each value of that
/// key. Throws bad input, with the line.
Table read_reference(std::string_view text, const std::string& file, v1::Test test,
                     const std::string& wide = "");

}  // namespace discobench

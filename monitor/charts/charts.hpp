// The report's charts as files. monitor/web/figures.js draws the same view for the pages.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "monitor/charts/svg.hpp"
#include "proto/view.pb.h"

namespace discobench {

/// By a name that is safe for a file. Of the charts of one run, it has those of each series' largest.
std::map<std::string, Chart> charts_of(const v1::View& view);

/// Makes the folder if need be, and gives the number of files. Throws bad input if there is no chart.
std::size_t write_charts(const v1::View& view, const std::filesystem::path& folder);

}  // namespace discobench

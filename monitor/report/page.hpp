// The dashboard and the report: each is one page that holds its styles and scripts, from monitor/web.
#pragma once

#include <filesystem>
#include <string>

#include "monitor/view/view.hpp"

namespace discobench {

inline constexpr const char* report_file = "report.html";

std::string dashboard_page();
std::string watch_page();

/// Replaces the file in one step.
void write_report(const v1::View& view, const std::filesystem::path& file);
void write_report(const Store& store, const std::filesystem::path& file, const ViewOptions& options = {});

}  // namespace discobench

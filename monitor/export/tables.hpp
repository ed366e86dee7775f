// The tables that results export as. docs/results.md lists their columns.
#pragma once

#include "monitor/export/filter.hpp"
#include "monitor/export/format.hpp"
#include "monitor/store/store.hpp"

namespace discobench {

enum class Per : std::uint8_t { point, run, host, participant };

struct ExportOptions {
  Per per = Per::point;
  Attempts attempts = Attempts::last;  // Points always summarise the last
  Filter filter;
};

void export_table(const Store& store, const ExportOptions& options, TableWriter& writer);

}  // namespace discobench

// The forms in which a table is printed.
#pragma once

#include <memory>
#include <ostream>

#include "monitor/analysis/rows.hpp"

namespace discobench {

std::unique_ptr<TableWriter> csv_writer(std::ostream& out);
/// An array with an object for each row; an empty cell is null.
std::unique_ptr<TableWriter> json_writer(std::ostream& out);
std::unique_ptr<TableWriter> markdown_writer(std::ostream& out);

void export_table(const Store& store, const ExportOptions& options, TableWriter& writer);

}  // namespace discobench

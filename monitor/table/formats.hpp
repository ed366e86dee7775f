// A table's exported columns, unrounded, for programs and spreadsheets.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "monitor/table/table.hpp"

namespace discobench {

/// JSON is an array with an object for each row, in which an empty cell is null.
enum class Format : std::uint8_t { csv, json, markdown };

/// Writes a table that comes in parts.
class Exporter {
 public:
  Exporter(Format format, std::ostream& out) : format_(format), out_(out) {}

  void operator()(const Table& part);
  void finish();

 private:
  void begin(const Table& part);

  Format format_;
  std::ostream& out_;
  bool has_begun_ = false;
  bool has_rows_ = false;
  std::vector<std::pair<std::size_t, std::string>>
      leads_;  // Each column's place, and what precedes its cells
};

void export_whole(const Table& table, Format format, std::ostream& out);
std::string csv_of(const Table& table);

}  // namespace discobench

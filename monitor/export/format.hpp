// The forms in which a table is printed. Rows stream through, so memory does not grow with them.
#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "common/keys.hpp"

namespace discobench {

class TableWriter {
 public:
  virtual ~TableWriter() = default;
  virtual void begin(const std::vector<std::string>& columns) = 0;
  virtual void row(const std::vector<Value>& values) = 0;
  virtual void end() {}
};

std::unique_ptr<TableWriter> csv_writer(std::ostream& out);
/// An array with an object for each row; an empty cell is null.
std::unique_ptr<TableWriter> json_writer(std::ostream& out);
std::unique_ptr<TableWriter> markdown_writer(std::ostream& out);

}  // namespace discobench

// Where the rows of a table go. Rows stream through, so memory does not grow with them.
#pragma once

#include <string>
#include <vector>

#include "common/schema/keys.hpp"

namespace discobench {

class TableWriter {
 public:
  virtual ~TableWriter() = default;
  virtual void begin(const std::vector<std::string>& columns) = 0;
  virtual void row(const std::vector<Value>& values) = 0;
  virtual void end() {}
};

/// Keeps a table, so that what is made from it cannot disagree with the export.
struct TableCollector final : TableWriter {
  void begin(const std::vector<std::string>& names) override { columns = names; }
  void row(const std::vector<Value>& values) override { rows.push_back(values); }

  std::vector<std::string> columns;
  std::vector<std::vector<Value>> rows;
};

}  // namespace discobench

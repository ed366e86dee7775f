// A published table, to lay over the charts. docs/monitor.md describes its form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/schema/keys.hpp"

namespace discobench {

struct Reference {
  std::string credit;
  std::vector<std::string> columns;  // Keys and metrics, as the export per point names them
  std::vector<std::vector<Value>> rows;
};

/// Reads the CSV `text` of `file`, for the results of `test`. Throws bad input, with the line.
Reference read_reference(std::string_view text, const std::string& file, v1::Test test);

}  // namespace discobench

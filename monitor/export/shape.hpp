// An export cut down to some columns, pivoted, or put into words.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "monitor/export/export.hpp"

namespace discobench {

/// Hands on the columns that are named, in that order. A key may lack its unit, and a metric's name stands
/// for its headline figure. It throws bad input for a name that the table lacks.
class ColumnPicker {
 public:
  ColumnPicker(std::vector<std::string> names, TakePart next)
      : names_(std::move(names)), next_(std::move(next)) {}

  void operator()(const Table& part);

  /// Those of the rows, if their column was left out.
  std::set<std::string> warnings;

 private:
  std::vector<std::string> names_;
  TakePart next_;
  Table picked_;
  std::vector<std::size_t> places_;
  std::size_t warnings_place_ = SIZE_MAX;
};

struct Shape {
  std::vector<std::string> columns;  // By default, what varied and the figures that the campaign asked about
  std::string pivot;                 // A key, whose values then stand side by side
  bool readable = false;             // Rounded, and with units
};

/// The note has the reasons and the warnings of its rows. Throws bad input.
Table shaped(const Store& store, const ExportOptions& options, const Shape& shape);

}  // namespace discobench

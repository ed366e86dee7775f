// One chart as a picture whose words are text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace discobench {

struct Trace {
  enum class Kind : std::uint8_t {
    line,
    bound,  // A minimum or a maximum
    published,
    forecast,  // From its first dot, which was measured, to hollow ones with their intervals
    cross,     // Incomplete runs. One without a figure stands above the scale
    bar,       // From `low` to `high`
    whisker,   // Likewise, and thin
    band,      // From `x` to `high`, behind all else
  };

  /// A line is broken where `y` is NaN.
  struct Dot {
    double x = 0;
    double y = 0;
    double low = y;
    double high = y;
    bool hollow = false;
  };

  Kind kind = Kind::line;
  std::string label;  // Without one it is not in the legend
  std::uint32_t colour = 0;
  std::vector<Dot> dots;
};

struct Chart {
  std::string title;
  std::string x_title;
  std::string y_title;
  std::vector<std::string> notes;
  std::vector<Trace> traces;
  std::vector<std::string> categories;  // If there are any, x is a place among them
  bool log_x = false;
  bool log_y = false;
};

std::string svg_of(const Chart& chart);

}  // namespace discobench

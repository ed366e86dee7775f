#include "monitor/view/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"

namespace discobench {
namespace {

std::string as_ranges(const std::vector<std::uint32_t>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
      ++last;
    }
    ranges.push_back(std::to_string(numbers[first]) +
                     (last > first ? "-" + std::to_string(numbers[last]) : ""));
  }
  return join(ranges, ", ");
}

}  // namespace

void Remarks::add(const std::string& text, std::uint32_t point) {
  const auto [entry, added] = points_.try_emplace(text);
  if (added) {
    order_.push_back(text);
  }
  std::vector<std::uint32_t>& points = entry->second;
  if (const auto place = std::ranges::lower_bound(points, point); place == points.end() || *place != point) {
    points.insert(place, point);
  }
}

std::vector<std::pair<std::string, std::string>> Remarks::entries(std::size_t all_points) const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const std::string& text : order_) {
    all.emplace_back(text, points_.at(text).size() == all_points ? "all" : as_ranges(points_.at(text)));
  }
  return all;
}

std::vector<std::string> Remarks::lines(std::size_t all_points) const {
  std::vector<std::string> lines;
  for (const std::string& text : order_) {
    const std::vector<std::uint32_t>& points = points_.at(text);
    lines.push_back(
        points.size() == all_points
            ? text
            : fmt::format("{} (point{} {})", text, points.size() == 1 ? "" : "s", as_ranges(points)));
  }
  return lines;
}

}  // namespace discobench

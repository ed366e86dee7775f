#include "monitor/view/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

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

std::string without_figures(std::string text) {
  std::erase_if(text, [](char one) { return one == '.' || (one >= '0' && one <= '9'); });
  return text;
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

std::string Remarks::line_of(const std::string& text, std::size_t all_points) const {
  const std::vector<std::uint32_t>& points = points_.at(text);
  return points.size() == all_points
             ? text
             : fmt::format("{} (point{} {})", text, points.size() == 1 ? "" : "s", as_ranges(points));
}

std::vector<std::string> Remarks::lines(std::size_t all_points) const {
  std::vector<std::string> lines;
  lines.reserve(order_.size());
  for (const std::string& text : order_) {
    lines.push_back(line_of(text, all_points));
  }
  return lines;
}

std::string Remarks::line_for_all(const std::string& text, std::size_t all_points) const {
  if (order_.size() == 1) {
    return line_of(text, all_points);
  }
  const std::uint32_t first = points_.at(text).front();
  std::set<std::uint32_t> others;
  for (const auto& entry : points_) {
    others.insert(entry.second.begin(), entry.second.end());
  }
  others.erase(first);
  return others.empty()
             ? fmt::format("{}, and {} more of its kind", line_of(text, all_points), order_.size() - 1)
             : fmt::format("{} (point {}, and likewise {})", text, first,
                           as_ranges({others.begin(), others.end()}));
}

std::vector<std::string> Remarks::brief_lines(std::size_t all_points) const {
  constexpr std::size_t most_alike = 3;
  std::map<std::string, Remarks> alike;
  for (const std::string& text : order_) {
    for (const std::uint32_t point : points_.at(text)) {
      alike[without_figures(text)].add(text, point);
    }
  }
  std::vector<std::string> lines;
  for (const std::string& text : order_) {
    const Remarks& kind = alike.at(without_figures(text));
    if (kind.order_.size() <= most_alike) {
      lines.push_back(line_of(text, all_points));
    } else if (text == kind.order_.front()) {
      lines.push_back(kind.line_for_all(text, all_points));
    }
  }
  return lines;
}

}  // namespace discobench

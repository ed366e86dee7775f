// Texts that are about some of the points.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace discobench {

/// Remarks in the order in which they first came up, with the points that each is about.
class Remarks {
 public:
  void add(const std::string& text, std::uint32_t point);
  /// Each text, and its points as "1-3, 7", or "all" if they are that many.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> entries(std::size_t all_points) const;
  /// "text (points 1-3, 7)".
  [[nodiscard]] std::vector<std::string> lines(std::size_t all_points) const;
  /// One of the texts, which stands for all: "text (point 1, and likewise 2-90)".
  [[nodiscard]] std::string line_for_all(const std::string& text, std::size_t all_points) const;
  /// Of more than three texts that differ only in their figures, the first stands for all.
  [[nodiscard]] std::vector<std::string> brief_lines(std::size_t all_points) const;

 private:
  [[nodiscard]] std::string line_of(const std::string& text, std::size_t all_points) const;

  std::vector<std::string> order_;
  std::map<std::string, std::vector<std::uint32_t>> points_;
};

}  // namespace discobench

// `search`, `thresholds`, `forecast` and `scenarios`: the keys that are about a whole campaign, and so are no
// point's settings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manager/campaign/request.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {

/// Also one of their parts, as --set may name it: `search.budget`.
bool is_goal(std::string_view key);

/// What the file and then each --set give for one of them.
std::vector<YamlNode> statements_of(const std::string& goal, const YamlNode& root,
                                    const std::vector<std::string>& sets);
/// Adds the entry under this name. --set may beat the file, but neither may give a name twice.
void put(std::vector<YamlNode>& all, YamlNode entry, const std::string& name);

struct SearchRequest {
  double budget_s = 0;
  Origin origin;
  /// Its `from`, `to` and `step`, as a range; without children if the campaign's own sizes are searched.
  YamlNode range{YamlNode::Kind::map};
  bool range_from_flag = false;
  std::vector<YamlNode> within;  // Columns, with their limits

  /// The range for `participants` or `robots`. Without `from`, it starts at the first step that the key
  /// allows.
  [[nodiscard]] YamlNode range_of(const Field* key) const;
};

/// A part that --set gives beats the file's. These throw bad input.
std::optional<SearchRequest> read_search(const YamlNode& root, const std::vector<std::string>& sets);
/// `settings` are those of any point, with the groups of all.
std::vector<v1::Threshold> read_limits(const std::optional<SearchRequest>& search,
                                       const v1::Settings& settings);
std::vector<v1::Threshold> read_thresholds(const YamlNode& root, const std::vector<std::string>& sets,
                                           const v1::Settings& settings, bool search);

std::set<std::uint32_t> read_forecast(const YamlNode& root, const std::vector<std::string>& sets,
                                      const v1::Settings& settings);

/// Gives each point the goals.
void set_goals(std::vector<PointRequest>& points, const std::optional<SearchRequest>& search,
               const std::vector<v1::Threshold>& within, std::vector<v1::Threshold> thresholds,
               std::set<std::uint32_t> forecast);

}  // namespace discobench

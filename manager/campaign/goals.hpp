// `search` and `thresholds`: the keys that ask a question of a whole campaign, and so are no point's
// settings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/schema/keys.hpp"
#include "manager/campaign/campaign.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {

/// Also one of their parts, as --set may name it: `search.budget`.
bool is_goal(std::string_view key);

struct SearchRequest {
  double budget_s = 0;
  Origin origin;
  /// Its `from`, `to` and `step`, as a range; without children if the campaign's own sizes are searched.
  YamlNode range{YamlNode::Kind::map};
  bool range_from_flag = false;

  /// The range for `participants` or `robots`. Without `from`, it starts at the first step that the key
  /// allows.
  [[nodiscard]] YamlNode range_of(const Field* key) const;
};

/// A part that --set gives beats the file's. These throw bad input.
std::optional<SearchRequest> read_search(const YamlNode& root, const std::vector<std::string>& sets);
/// `settings` are those of any point.
std::vector<v1::Threshold> read_thresholds(const YamlNode& root, const std::vector<std::string>& sets,
                                           const v1::Settings& settings, bool search);

/// Gives each point the goals, and the timeout that a search implies.
void set_goals(std::vector<PointRequest>& points, const std::optional<SearchRequest>& search,
               std::vector<v1::Threshold> thresholds);

}  // namespace discobench

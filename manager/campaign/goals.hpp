// `search` and `thresholds`: the keys that ask a question of a whole campaign, and so are no point's settings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manager/campaign/yaml.hpp"
#include "proto/campaign.pb.h"

namespace discobench {

/// Also one of their parts, as --set may name it: `search.budget`.
bool is_goal(std::string_view key);

struct SearchRequest {
  double budget_s = 0;
  Origin origin;
  /// Its `from`, `to` and `step`, as a range; without children if the campaign's own sizes are searched.
  YamlNode range{YamlNode::Kind::map};
  bool range_from_flag = false;
};

/// A part that --set gives beats the file's. These throw bad input.
std::optional<SearchRequest> read_search(const YamlNode& root, const std::vector<std::string>& sets);
/// `settings` are those of any point.
std::vector<v1::Threshold> read_thresholds(const YamlNode& root, const std::vector<std::string>& sets,
                                           const v1::Settings& settings, bool search);

}  // namespace discobench

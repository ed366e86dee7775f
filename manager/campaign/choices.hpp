// From what stands after a key, be it one value, a list or a range, to its values. Throws bad input.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "manager/campaign/campaign.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {

/// One value of a key, as the only field of a Settings.
struct Choice {
  v1::Settings value;
  Origin origin;
};

void add_choices(const Field* key, const YamlNode& node, bool in_list, std::vector<Choice>& choices);
/// `range` is a map of `from`, `to` and `step`.
void add_range(const Field* key, const YamlNode& range, std::vector<Choice>& choices);

Error too_many_points(const Origin& origin);

// `search`, `thresholds` and `scenarios`: the keys that are about a whole campaign, and so are no point's
// settings.

/// Also one of their parts, as --set may name it: `search.budget`.
bool is_goal(std::string_view key);

/// What the file and then each --set give for one of them.
std::vector<YamlNode> statements_of(const std::string& goal, const YamlNode& root,
                                    const std::vector<std::string>& sets);
/// Adds the entry under this name. --set may beat the file, but neither may give a name twice.
void put(std::vector<YamlNode>& all, YamlNode entry, const std::string& name);

struct Scenario {
  std::string name;
  Origin origin;
  std::vector<std::pair<v1::Step, Origin>> steps;
};

std::vector<Scenario> read_scenarios(const YamlNode& root, const std::vector<std::string>& sets);
/// Gives the point the steps of its `scenario`, and refuses keys that do not go with those or with a probe.
void complete_scenario(PointRequest& point, const std::vector<Scenario>& scenarios);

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

/// Gives each point the goals, and the timeout that a search implies.
void set_goals(std::vector<PointRequest>& points, const std::optional<SearchRequest>& search,
               const std::vector<v1::Threshold>& within, std::vector<v1::Threshold> thresholds);

}  // namespace discobench

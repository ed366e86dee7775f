#include "manager/campaign/goals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/campaign/choices.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using Kind = YamlNode::Kind;

constexpr const char* search_form = "write it as {budget: 10s, from: 25, to: 1000, step: 25}";

bool is_from_flag(const YamlNode& node) {
  return node.origin.line == 0;
}

double parse_budget(const YamlNode& node) {
  constexpr double longest = 86400;
  try {
    const double seconds = parse_seconds(node.text);
    if (seconds < 0.001 || seconds > longest) {
      throw bad_input(quote(node.text) + " is out of range", "give a budget from 1ms to 24h");
    }
    return seconds;
  } catch (const Error& error) {
    throw bad_input(node.origin, std::string("search: ") + error.what(), error.hint());
  }
}

/// For these, a plain limit is more likely meant as a floor than as a ceiling.
bool more_is_better(const std::string& column, v1::Test test) {
  return column == "runs" || column == "runs_complete" || column == "holds_up_to" ||
         column == "largest_holding" || column == "smallest_failing" ||
         std::ranges::any_of(metrics(test), [&](const Metric& metric) {
           return metric.options.higher_is_better() && metric.name == column;
         });
}

void set_limits(v1::Threshold& threshold, const YamlNode& entry, v1::Test test) {
  const std::string& column = threshold.column();
  if (entry.kind == Kind::scalar) {
    const std::string_view text = trim(entry.text);
    if (text.starts_with(">=")) {
      threshold.set_min(parse_figure(column, text.substr(2)));
    } else if (text.starts_with("<=")) {
      threshold.set_max(parse_figure(column, text.substr(2)));
    } else if (text.starts_with('<') || text.starts_with('>') || text.empty() ||
               more_is_better(column, test)) {
      throw bad_input("say which kind of limit this is", "write it as {min: VALUE} or {max: VALUE}");
    } else {
      threshold.set_max(parse_figure(column, text));
    }
    return;
  }
  for (const YamlNode& part : entry.children) {
    if (fold(part.key) == "min" && !threshold.has_min()) {
      threshold.set_min(parse_figure(column, part.text));
    } else if (fold(part.key) == "max" && !threshold.has_max()) {
      threshold.set_max(parse_figure(column, part.text));
    } else {
      throw bad_input("a threshold has one `min`, one `max` or both",
                      "write it as {max: VALUE}, with a space after the colon");
    }
  }
  if (entry.children.empty() ||
      (threshold.has_min() && threshold.has_max() && threshold.min() > threshold.max())) {
    throw bad_input("no figure could meet this threshold", "give a `max`, or a `min` that is no larger");
  }
}

std::string column_named(const std::string& goal, const YamlNode& entry,
                         const std::vector<std::string>& columns) {
  const auto find = [&](const std::string& name) { return std::ranges::find(columns, fold(name), fold); };
  if (const auto found = find(entry.key); found != columns.end()) {
    return *found;
  }
  std::string near = nearest(entry.key, columns);
  for (const char* suffix : {"_s_max", "_max"}) {  // A limit is most likely meant for the worst
    near = find(entry.key + suffix) != columns.end() ? *find(entry.key + suffix) : near;
  }
  throw bad_input(entry.key_origin(), goal + ": " + quote(entry.key) + " is no figure of this campaign",
                  near.empty()
                      ? (goal == "search" ? "name a metric's column of `export --per run`"
                                          : "name a column of `export --per point` or `--per series`")
                      : "did you mean " + quote(near) + "?");
}

/// Each entry has its column as its key.
std::vector<v1::Threshold> thresholds_in(const std::string& goal, const std::vector<YamlNode>& entries,
                                         v1::Test test) {
  std::vector<v1::Threshold> thresholds;
  for (const YamlNode& entry : entries) {
    thresholds.emplace_back().set_column(entry.key);
    try {
      set_limits(thresholds.back(), entry, test);
    } catch (const Error& error) {
      throw bad_input(entry.key_origin(), goal + ": " + entry.key + ": " + error.what(), error.hint());
    }
  }
  return thresholds;
}

}  // namespace

std::vector<YamlNode> statements_of(const std::string& goal, const YamlNode& root,
                                    const std::vector<std::string>& sets) {
  std::vector<YamlNode> found;
  const auto add = [&](const std::string& name, YamlNode value) {
    const auto dot = name.find('.');
    if (fold(name.substr(0, dot)) != goal) {
      return;
    }
    if (dot != std::string::npos) {
      value.key = trim(name.substr(dot + 1));
      value = {Kind::map, value.origin, "", {value}, goal, value.key_line};
    }
    found.push_back(std::move(value));
  };
  for (const YamlNode& entry : root.children) {
    add(entry.key, entry);
  }
  for (const std::string& set : sets) {
    const auto equals = set.find('=');
    if (equals != std::string::npos && is_goal(set.substr(0, equals))) {
      add(set.substr(0, equals), parse_flag_value(set.substr(equals + 1), "--set " + quote(set)));
    }
  }
  return found;
}

void put(std::vector<YamlNode>& all, YamlNode entry, const std::string& name) {
  const auto before = std::ranges::find(all, name, &YamlNode::key);
  if (before != all.end() && is_from_flag(*before) == is_from_flag(entry)) {
    throw bad_input(entry.key_origin(), "duplicate key " + quote(entry.key), "keep one");
  }
  entry.key = name;
  (before == all.end() ? all.emplace_back() : *before) = std::move(entry);
}

bool is_goal(std::string_view key) {
  const std::string name = fold(key.substr(0, key.find('.')));
  return name == "search" || name == "thresholds" || name == "scenarios" || name == "forecast";
}

YamlNode SearchRequest::range_of(const Field* key) const {
  const auto part = [&](const char* name) { return std::ranges::find(range.children, name, &YamlNode::key); };
  if (part("to") == range.children.end()) {
    throw bad_input(origin, "search: the largest size to try is missing", search_form);
  }
  YamlNode whole = range;
  if (part("from") == range.children.end()) {
    const bool stepped = part("step") != range.children.end() && trim(part("step")->text) != "1";
    whole.children.push_back(stepped ? *part("step")
                                     : YamlNode{Kind::scalar, origin, format_number(rules_of(key).min())});
    whole.children.back().key = "from";
  }
  return whole;
}

std::optional<SearchRequest> read_search(const YamlNode& root, const std::vector<std::string>& sets) {
  std::optional<SearchRequest> search;
  std::vector<YamlNode> parts;
  for (const YamlNode& statement : statements_of("search", root, sets)) {
    search = SearchRequest{.origin = statement.key_origin()};
    if (statement.kind == Kind::scalar && !statement.text.empty()) {
      put(parts, statement, "budget");
    }
    for (const YamlNode& part : statement.children) {
      const std::string name = fold(part.key);
      if (name != "budget" && name != "within" && name != "from" && name != "to" && name != "step") {
        throw bad_input(statement.kind == Kind::map ? part.key_origin() : search->origin,
                        statement.kind == Kind::map ? "search: it has no part " + quote(part.key)
                                                    : "search: this cannot be a list",
                        std::string(search_form) + ", with a space after each colon");
      }
      put(parts, part, name);
    }
  }
  for (const YamlNode& part : parts) {
    if (part.key == "budget") {
      search->budget_s = parse_budget(part);
    } else if (part.key == "within") {
      if (part.kind != Kind::map || part.children.empty()) {
        throw bad_input(part.key_origin(), "search: `within` must be a map of columns and their limits",
                        "write it as {network_peak_bytes_per_s: 2MB/s}");
      }
      search->within = part.children;
    } else {
      search->range.origin = part.origin;
      search->range.children.push_back(part);
      search->range_from_flag = search->range_from_flag || is_from_flag(part);
    }
  }
  if (search && search->budget_s == 0) {
    throw bad_input(search->origin, "search: the budget is missing", search_form);
  }
  return search;
}

std::vector<v1::Threshold> read_thresholds(const YamlNode& root, const std::vector<std::string>& sets,
                                           const v1::Settings& settings, bool search) {
  std::vector<YamlNode> entries;
  for (const YamlNode& statement : statements_of("thresholds", root, sets)) {
    if (statement.kind != Kind::map || statement.children.empty()) {
      throw bad_input(statement.key_origin(), "thresholds: this must be a map of columns and their limits",
                      "write it as {discovery_time_s_max: 10s}");
    }
    const std::vector<std::string> columns = threshold_columns(settings, search);
    for (const YamlNode& entry : statement.children) {
      put(entries, entry, column_named("thresholds", entry, columns));
    }
  }
  return thresholds_in("thresholds", entries, settings.test());
}

std::vector<v1::Threshold> read_limits(const std::optional<SearchRequest>& search,
                                       const v1::Settings& settings) {
  if (!search || search->within.empty() || is_exchange(settings.test())) {
    return {};
  }
  std::vector<std::string> columns = threshold_columns(settings, false);
  std::erase_if(columns, [](const std::string& column) {
    return find_metric(column) == nullptr || column.ends_with("_worst");
  });
  std::vector<YamlNode> entries;
  for (const YamlNode& entry : search->within) {
    put(entries, entry, column_named("search", entry, columns));
  }
  return thresholds_in("search", entries, settings.test());
}

std::set<std::uint32_t> read_forecast(const YamlNode& root, const std::vector<std::string>& sets,
                                      const v1::Settings& settings) {
  constexpr std::size_t most_sizes = 100;
  std::vector<YamlNode> last;
  for (const YamlNode& statement : statements_of("forecast", root, sets)) {
    put(last, statement, "forecast");
  }
  if (last.empty()) {
    return {};
  }
  const YamlNode& given = last.front();
  if (is_exchange(settings.test())) {
    throw bad_input(given.origin, "forecast: only a discovery test has sizes to extend", "leave it out");
  }
  const Field* key = find_key(counts_robots(settings) ? "robots" : "participants");
  std::vector<Choice> choices;
  try {
    add_choices(key, given, false, choices);
  } catch (const Error& error) {
    throw bad_input(error.origin(), std::string("forecast: ") + error.what(), error.hint());
  }
  if (choices.size() > most_sizes) {
    throw bad_input(given.origin,
                    fmt::format("forecast: this is more than the limit of {} sizes", most_sizes),
                    "use larger steps");
  }
  std::set<std::uint32_t> sizes;
  for (const Choice& choice : choices) {
    sizes.insert(static_cast<std::uint32_t>(std::get<double>(value_of(choice.value, key))));
  }
  return sizes;
}

void set_goals(std::vector<PointRequest>& points, const std::optional<SearchRequest>& search,
               const std::vector<v1::Threshold>& within, std::vector<v1::Threshold> thresholds,
               std::set<std::uint32_t> forecast) {
  auto goals = std::make_shared<Goals>(Goals{std::nullopt, std::move(thresholds), std::move(forecast)});
  if (search) {
    goals->search.emplace().set_budget_s(search->budget_s);
    goals->search->mutable_within()->Assign(within.begin(), within.end());
  }
  for (PointRequest& point : points) {
    point.goals = goals;
    if (search) {
      point.origins["search"] = search->origin;
    }
  }
}

}  // namespace discobench

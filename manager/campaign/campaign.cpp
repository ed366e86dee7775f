#include "manager/campaign/campaign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/text.hpp"
#include "manager/campaign/goals.hpp"
#include "manager/campaign/groups.hpp"
#include "manager/campaign/layer.hpp"
#include "manager/campaign/scenarios.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {
namespace {

using Kind = YamlNode::Kind;

const YamlNode* find_cases(const YamlNode& root) {
  const YamlNode* cases = nullptr;
  for (const YamlNode& entry : root.children) {
    if (fold(entry.key) == "cases") {
      if (cases != nullptr || entry.kind != Kind::list || entry.children.empty()) {
        throw bad_input(entry.key_origin(),
                        cases != nullptr ? "duplicate key 'cases'" : "cases: this must be a list of cases",
                        "write each case on a line of its own, as - {middleware: fastdds}");
      }
      cases = &entry;
    }
  }
  return cases;
}

/// Takes the keys that do not apply to the test out of the layer and the defaults.
v1::Test keep_to_test(Layer& layer, PointRequest& defaults) {
  const auto given = layer.find(find_key("test"));
  const v1::Test test = (given != layer.end() ? given->second.front().value : defaults.settings).test();
  for (const Field* key : fields_of(v1::Settings::descriptor())) {
    if (!applies(rules_of(key).only(), test)) {
      assign(defaults.settings, key, {});
      if (layer.erase(key) > 0) {
        defaults.left_out.push_back(key->name());
      }
    }
  }
  if (is_exchange(test) &&
      std::erase_if(layer, [](const auto& entry) { return !entry.first->group().empty(); }) > 0) {
    defaults.left_out.emplace_back("groups");
  }
  return test;
}

bool has_robots(const Layer& layer) {
  return layer.contains(find_key("topology")) ||
         (layer.contains(find_key("robots")) && !layer.contains(find_key("participants")));
}

/// The keys of one case, with the sizes that a search tries. Its range stands where it was given, so a case
/// or --set can narrow the file's.
Layer merge(const Layer& base, const Layer& own, const Layer& flags,
            const std::optional<SearchRequest>& search) {
  Layer layer = overlay(overlay(base, own), flags);
  if (!search) {
    return layer;
  }
  if (const auto test = layer.find(find_key("test"));
      test != layer.end() && is_exchange(test->second.front().value.test())) {
    return layer;  // It has no sizes of that kind
  }
  const Field* key = find_key(has_robots(layer) ? "robots" : "participants");
  if (search->range.children.empty() && layer.contains(key)) {
    return layer;
  }
  if ((search->range_from_flag ? flags : base).contains(key)) {
    throw bad_input(search->origin, "search: both its range and `" + key->name() + "` give the sizes",
                    "keep one");
  }
  if (search->range_from_flag || (!own.contains(key) && !flags.contains(key))) {
    layer[key].clear();
    add_range(key, search->range_of(key), layer[key]);
  }
  return layer;
}

/// Appends the product of a layer's axes. The count of participants or robots, or the sample size, varies
/// fastest, so that a series stays together.
void add_product(Layer layer, PointRequest defaults, const std::vector<Scenario>& scenarios,
                 std::vector<PointRequest>& points) {
  if (const Field* key = find_key("scenario"); !layer.contains(key)) {
    for (const Scenario& scenario : scenarios) {
      layer[key].emplace_back(Choice{{}, scenario.origin}).value.set_scenario(scenario.name);
    }
  }
  const bool exchange = is_exchange(keep_to_test(layer, defaults));
  const bool fleet = has_robots(layer);
  const Field* fastest = find_key(exchange ? "sample_size" : (fleet ? "robots" : "participants"));
  if (!exchange && !fleet && !layer.contains(fastest)) {
    throw bad_input({defaults.campaign_file.string()}, "the key `participants` is missing",
                    defaults.left_out.empty()
                        ? "add a line such as `participants: [10, 20]`"
                        : "`" + defaults.left_out.front() + "` needs `test: latency` or `test: throughput`");
  }
  std::vector<PointRequest> product{defaults};
  const auto multiply = [&](const Field* key, const std::vector<Choice>& choices) {
    if (points.size() + (product.size() * choices.size()) > max_points) {
      throw too_many_points(choices.front().origin);
    }
    std::vector<PointRequest> grown;
    for (const PointRequest& point : product) {
      for (const Choice& choice : choices) {
        grown.push_back(point);
        v1::Settings& settings = grown.back().settings;
        assign(settings, key, value_of(choice.value, key));
        const std::string group = key->group().empty() ? "" : find_group(settings, key->group())->name();
        grown.back().origins[in_group(group, key->declared()->name())] = choice.origin;
      }
    }
    product = std::move(grown);
  };
  for (const auto& [key, choices] : layer) {
    if (key != fastest) {
      multiply(key, choices);
    }
  }
  if (layer.contains(fastest)) {
    multiply(fastest, layer.at(fastest));
  }
  std::ranges::for_each(product, [&](PointRequest& point) { take_scenario(point, scenarios); });
  std::ranges::for_each(product, check_groups);
  std::ranges::move(product, std::back_inserter(points));
}

/// Once one case has a name, the keys no longer label any.
void name_other_cases(std::vector<PointRequest>& points) {
  if (std::ranges::any_of(points, &v1::Settings::has_case_, &PointRequest::settings)) {
    for (PointRequest& point : points) {
      if (!point.settings.has_case_()) {
        point.settings.set_case_(fmt::format("case {}", point.case_place + 1));
      }
    }
  }
}

}  // namespace

std::vector<PointRequest> read_campaign(const std::string& text, const std::filesystem::path& file,
                                        const std::vector<std::string>& sets) {
  PointRequest defaults{.campaign_file = file};
  defaults.settings.set_name(printable(file.stem().string()));
  for (const Field* key : fields_of(v1::Settings::descriptor())) {
    if (!rules_of(key).preset().empty()) {
      set_key(defaults.settings, key, rules_of(key).preset());
    }
  }
  YamlNode root = parse_yaml(text, file.string());
  // These are left over when their entries are commented out. In a case or a flag they could be meant to
  // remove some.
  std::erase_if(root.children, [](const YamlNode& entry) {
    const std::string key = fold(entry.key);
    return entry.empty() && (key == "groups" || key == "scenarios" || key == "thresholds");
  });
  const bool empty = root.kind == Kind::scalar && root.text.empty();
  const Layer base = empty ? Layer() : read_layer(root, false);
  const Layer from_flags = read_sets(sets);

  std::vector<PointRequest> points;
  const std::optional<SearchRequest> search = read_search(root, sets);
  const std::vector<Scenario> scenarios = read_scenarios(root, sets);
  if (const YamlNode* cases = find_cases(root)) {
    for (const YamlNode& one : cases->children) {
      add_product(merge(base, read_layer(one, true), from_flags, search), defaults, scenarios, points);
      ++defaults.case_place;
    }
    name_other_cases(points);
  } else {
    add_product(merge(base, {}, from_flags, search), defaults, scenarios, points);
  }
  v1::Settings with_all_groups = points.front().settings;
  for (const PointRequest& point : points) {
    for (const v1::Settings& group : point.settings.groups()) {
      make_group(with_all_groups, group.name());
    }
  }
  set_goals(points, search, read_limits(search, with_all_groups),
            read_thresholds(root, sets, with_all_groups, search.has_value()),
            read_forecast(root, sets, with_all_groups));
  if (search) {
    return points;  // It runs only a few of them
  }

  std::size_t runs = 0;
  for (const PointRequest& point : points) {
    runs += point.settings.repetitions();
    if (runs > max_runs) {
      throw bad_input(point.origin("repetitions"),
                      fmt::format("the campaign has more than the limit of {} runs", max_runs),
                      "use fewer repetitions or points");
    }
  }
  return points;
}

}  // namespace discobench

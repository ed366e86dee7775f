#include "manager/campaign/campaign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "common/text.hpp"
#include "manager/campaign/choices.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {
namespace {

using Kind = YamlNode::Kind;

constexpr std::string_view set_flag = "--set";
/// Pairs of keys of which only one may be given.
constexpr std::array alternatives{std::pair{"topics", "topics_per_participant"},
                                  std::pair{"duration", "sample_count"}};

/// Keys with their values, by the key's place in the schema.
using Layer = std::map<int, std::vector<Choice>>;

const Field* known_key(const std::string& name, const Origin& origin) {
  if (const Field* key = find_key(name)) {
    return key;
  }
  std::vector<std::string> names = key_names();
  names.insert(names.end(), {"cases", "search", "thresholds"});
  throw bad_input(
      origin, "unknown key " + quote(name),
      name.find(':') != std::string::npos ? "put a space after the colon" : suggestion(name, names));
}

int place_of(std::string_view key) {
  return find_key(key)->index();
}

void add_key(Layer& layer, const Field* key, const YamlNode& value, const Origin& origin) {
  if (layer.contains(key->index())) {
    throw bad_input(origin, "duplicate key " + quote(key->name()),
                    "keep one; for several values write a list, as [a, b]");
  }
  add_choices(key, value, false, layer[key->index()]);
  for (const auto& [one, other] : alternatives) {
    if (layer.contains(place_of(one)) && layer.contains(place_of(other))) {
      throw bad_input(origin, fmt::format("both {} and {} are given", one, other), "keep one");
    }
  }
}

Layer read_layer(const YamlNode& map, bool is_case) {
  if (map.kind != Kind::map) {
    throw bad_input(map.origin, is_case ? "a case must be a map of keys" : "a campaign must be a map of keys",
                    is_case ? "write it as - {middleware: fastdds}"
                            : "write a line such as `participants: [10, 20]`, with a space after the colon");
  }
  Layer layer;
  for (const YamlNode& entry : map.children) {
    const Origin origin{entry.origin.source, entry.key_line};
    if (fold(entry.key) == "cases") {
      if (is_case) {
        throw bad_input(origin, "a case cannot have cases", "list them all under the campaign's `cases`");
      }
      continue;
    }
    const Field* key = is_goal(entry.key) ? nullptr : known_key(entry.key, origin);
    if (is_case && (key == nullptr || rules_of(key).scope() == v1::Key::CAMPAIGN)) {
      throw bad_input(
          origin,
          (key == nullptr ? fold(entry.key) : key->name()) + ": this key is the same for the whole campaign",
          "move it out of `cases`");
    }
    if (key != nullptr) {
      add_key(layer, key, entry, origin);
    }
  }
  return layer;
}

Layer read_sets(const std::vector<std::string>& sets) {
  Layer layer;
  for (const std::string& set : sets) {
    const Origin origin{std::string(set_flag) + " " + quote(set)};
    const auto equals = set.find('=');
    if (equals == std::string::npos) {
      throw bad_input(origin, "this is not KEY=VALUE", "write it as --set participants=20");
    }
    if (is_goal(set.substr(0, equals))) {
      continue;
    }
    if (fold(set.substr(0, std::min(equals, set.find_first_of(".[")))) == "cases") {
      throw bad_input(origin, "cases can be given only in the campaign's file",
                      "put them there, or set their keys one by one, which then hold for every case");
    }
    const Field* key = known_key(set.substr(0, equals), origin);
    const std::string text = set.substr(equals + 1);
    add_key(
        layer, key,
        key->name() == "name" ? YamlNode{Kind::scalar, origin, text} : parse_flag_value(text, origin.source),
        origin);
  }
  return layer;
}

Layer overlay(Layer below, const Layer& above) {
  for (const auto& [one, other] : alternatives) {
    if (above.contains(place_of(one)) || above.contains(place_of(other))) {
      below.erase(place_of(one));
      below.erase(place_of(other));
    }
  }
  for (const auto& [place, choices] : above) {
    below[place] = choices;
  }
  return below;
}

const YamlNode* find_cases(const YamlNode& root) {
  const YamlNode* cases = nullptr;
  for (const YamlNode& entry : root.children) {
    if (fold(entry.key) == "cases") {
      if (cases != nullptr || entry.kind != Kind::list || entry.children.empty()) {
        throw bad_input({entry.origin.source, entry.key_line},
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
  const auto given = layer.find(place_of("test"));
  const v1::Test test = (given != layer.end() ? given->second.front().value : defaults.settings).test();
  for (const Field* key : fields_of(v1::Settings::descriptor())) {
    if (!applies(rules_of(key).only(), test)) {
      assign(defaults.settings, key, {});
      if (layer.erase(key->index()) > 0) {
        defaults.left_out.push_back(key->name());
      }
    }
  }
  return test;
}

/// The keys of one case, with the sizes that a search tries. Its range stands where it was given, so a case
/// or --set can narrow the file's.
Layer merge(const Layer& base, const Layer& own, const Layer& flags,
            const std::optional<SearchRequest>& search) {
  Layer layer = overlay(overlay(base, own), flags);
  if (!search) {
    return layer;
  }
  if (const auto test = layer.find(place_of("test"));
      test != layer.end() && is_exchange(test->second.front().value.test())) {
    throw bad_input(search->origin, "search: only a discovery test can be searched", "leave it out");
  }
  const Field* key = find_key(layer.contains(place_of("topology")) ? "robots" : "participants");
  const int place = key->index();
  if (search->range.children.empty() && layer.contains(place)) {
    return layer;
  }
  if ((search->range_from_flag ? flags : base).contains(place)) {
    throw bad_input(search->origin, "search: both its range and `" + key->name() + "` give the sizes",
                    "keep one");
  }
  if (search->range_from_flag || (!own.contains(place) && !flags.contains(place))) {
    layer[place].clear();
    add_range(key, search->range_of(key), layer[place]);
  }
  return layer;
}

/// Appends the product of a layer's axes. The count of participants or robots, or the sample size, varies
/// fastest, so that a series stays together.
void add_product(Layer layer, PointRequest defaults, std::vector<PointRequest>& points) {
  const bool exchange = is_exchange(keep_to_test(layer, defaults));
  const bool fleet = layer.contains(place_of("topology"));
  const int fastest = place_of(exchange ? "sample_size" : (fleet ? "robots" : "participants"));
  if (!exchange && !fleet && !layer.contains(fastest)) {
    throw bad_input({defaults.campaign_file.string()}, "the key `participants` is missing",
                    defaults.left_out.empty()
                        ? "add a line such as `participants: [10, 20]`"
                        : "`" + defaults.left_out.front() + "` needs `test: latency` or `test: throughput`");
  }
  std::vector<PointRequest> product{defaults};
  const auto multiply = [&](int place, const std::vector<Choice>& choices) {
    if (points.size() + (product.size() * choices.size()) > max_points) {
      throw too_many_points(choices.front().origin);
    }
    std::vector<PointRequest> grown;
    for (const PointRequest& point : product) {
      for (const Choice& choice : choices) {
        grown.push_back(point);
        grown.back().settings.MergeFrom(choice.value);
        grown.back().origins[v1::Settings::descriptor()->field(place)->name()] = choice.origin;
      }
    }
    product = std::move(grown);
  };
  for (const auto& [place, choices] : layer) {
    if (place != fastest) {
      multiply(place, choices);
    }
  }
  if (layer.contains(fastest)) {
    multiply(fastest, layer.at(fastest));
  }
  std::ranges::for_each(product, complete_model);
  std::ranges::move(product, std::back_inserter(points));
}

}  // namespace

Origin PointRequest::origin(const std::string& key) const {
  const auto found = origins.find(key);
  return found != origins.end() ? found->second : Origin{campaign_file.string()};
}

std::filesystem::path PointRequest::locate(const std::string& key, const std::string& path) const {
  if (const char* home = secure_getenv("HOME"); home != nullptr && path.starts_with("~/")) {
    return std::filesystem::path(home) / path.substr(2);
  }
  return origin(key).source.starts_with(set_flag) ? std::filesystem::path(path)
                                                  : campaign_file.parent_path() / path;
}

std::vector<PointRequest> expand_campaign(const std::string& text, const std::filesystem::path& file,
                                          const std::vector<std::string>& sets) {
  PointRequest defaults{.campaign_file = file};
  defaults.settings.set_name(printable(file.stem().string()));
  for (const Field* key : fields_of(v1::Settings::descriptor())) {
    if (!rules_of(key).preset().empty()) {
      set_key(defaults.settings, key, rules_of(key).preset());
    }
  }
  const YamlNode root = parse_yaml(text, file.string());
  const bool empty = root.kind == Kind::scalar && root.text.empty();
  const Layer base = empty ? Layer() : read_layer(root, false);
  const Layer from_flags = read_sets(sets);

  std::vector<PointRequest> points;
  const std::optional<SearchRequest> search = read_search(root, sets);
  if (const YamlNode* cases = find_cases(root)) {
    for (const YamlNode& one : cases->children) {
      add_product(merge(base, read_layer(one, true), from_flags, search), defaults, points);
    }
  } else {
    add_product(merge(base, {}, from_flags, search), defaults, points);
  }
  set_goals(points, search, read_thresholds(root, sets, points.front().settings, search.has_value()));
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

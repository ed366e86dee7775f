#include "manager/campaign/campaign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>

#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/campaign/goals.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {
namespace {

using Kind = YamlNode::Kind;

constexpr std::string_view set_flag = "--set";
/// Pairs of keys of which only one may be given.
constexpr std::array alternatives{std::pair{"topics", "topics_per_participant"},
                                  std::pair{"duration", "sample_count"}};

/// One value of a key, as the only field of a Settings.
struct Choice {
  v1::Settings value;
  Origin origin;
};

/// Keys with their values, by the key's place in the schema.
using Layer = std::map<int, std::vector<Choice>>;

template <typename Read>
auto located(const Origin& origin, const std::string& prefix, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw bad_input(origin, prefix + error.what(), error.hint());
  }
}

Choice choice_of(const Field* key, std::string_view text, const Origin& origin) {
  Choice choice{{}, origin};
  located(origin, "", [&] { set_key(choice.value, key, text); });
  return choice;
}

Error too_many_points(const Origin& origin) {
  return bad_input(origin, fmt::format("the campaign has more than the limit of {} points", max_points),
                   "use larger steps, or split it into several campaigns");
}

bool is_numeric(const Field* key) {
  return key->cpp_type() == Field::CPPTYPE_DOUBLE || key->cpp_type() == Field::CPPTYPE_UINT32;
}

void add_range(const Field* key, const YamlNode& range, std::vector<Choice>& choices) {
  const std::string prefix = key->name() + ": ";
  if (!is_numeric(key)) {
    throw bad_input(range.origin, prefix + "only numbers can be a range", "write a list, as [a, b]");
  }
  const std::vector<std::string> parts{"from", "to", "step"};
  std::map<std::string, double> given;
  for (const YamlNode& part : range.children) {
    const Origin origin{part.origin.source, part.key_line};
    if (std::ranges::find(parts, fold(part.key)) == parts.end()) {
      throw bad_input(origin, prefix + "a range has no part " + quote(part.key),
                      "write it as {from: 10, to: 50, step: 10}, with a space after each colon");
    }
    const double number = located(origin, prefix, [&] { return parse_quantity(key, part.text); });
    if (!given.emplace(fold(part.key), number).second) {
      throw bad_input(origin, prefix + "duplicate key " + quote(part.key), "keep one");
    }
  }
  if (key->cpp_type() == Field::CPPTYPE_UINT32 && rules_of(key).unit() == v1::Key::PLAIN) {
    given.emplace("step", 1);
  }
  if (given.size() != parts.size() || given["step"] <= 0 || given["to"] < given["from"]) {
    throw bad_input(range.origin,
                    prefix + "a range needs `from`, a `to` that is no smaller, and a `step` above 0",
                    "write it as {from: 10, to: 50, step: 10}");
  }
  // The allowance keeps the last value of 0.1 to 0.3 by 0.1.
  const double steps = std::floor(((given["to"] - given["from"]) / given["step"]) + 1e-9);
  if (!(steps < max_points)) {
    throw too_many_points(range.origin);
  }
  for (int step = 0; step <= static_cast<int>(steps); ++step) {
    choices.push_back(choice_of(key, format_number(given["from"] + (step * given["step"])), range.origin));
  }
}

/// `10, 20` and `udp4,udp6` are lists without their brackets. `1,000` and `1,5 s` are not.
std::vector<std::string> bare_list(const Field* key, const std::string& text) {
  const std::vector<std::string> parts = split(text, ',');
  if (rules_of(key).scope() != v1::Key::AXIS || text.find('/') != std::string::npos) {
    return {text};
  }
  const bool whole = key->cpp_type() == Field::CPPTYPE_UINT32 && rules_of(key).unit() == v1::Key::PLAIN;
  const auto may_continue_a_number = [&](const std::string& part) {
    return !part.starts_with(' ') && (!whole || part.size() == 3);
  };
  const bool ambiguous =
      is_numeric(key) && std::all_of(parts.begin() + 1, parts.end(), may_continue_a_number);
  return ambiguous ? std::vector{text} : parts;
}

/// Whether a list's item looks like the end of a number: in [500, 2,000], in [2,500, 3,500] and in [0,5,
/// 1,5].
bool continues_a_number(const Field* key, const YamlNode& list, const YamlNode& item) {
  if (!is_numeric(key) || (item.text.size() == 3 && item.text[0] == '0' &&
                           item.text.find_first_not_of("0123456789") == std::string::npos)) {
    return is_numeric(key);
  }
  const bool whole = key->cpp_type() == Field::CPPTYPE_UINT32 && rules_of(key).unit() == v1::Key::PLAIN;
  return item.after_bare_comma && (!whole || item.text.size() == 3) &&
         !std::all_of(list.children.begin() + 1, list.children.end(),
                      std::mem_fn(&YamlNode::after_bare_comma));
}

void add_choices(const Field* key, const YamlNode& node, bool in_list, std::vector<Choice>& choices) {
  if (node.kind == Kind::scalar) {
    for (const std::string& text : in_list ? std::vector{node.text} : bare_list(key, node.text)) {
      choices.push_back(choice_of(key, text, node.origin));
    }
  } else if (rules_of(key).scope() != v1::Key::AXIS) {
    throw bad_input(node.origin, key->name() + ": this key takes one value, and cannot be an axis",
                    key->cpp_type() == Field::CPPTYPE_STRING
                        ? "if the brackets belong to the text, put it in quotes"
                        : "give one value");
  } else if (node.kind == Kind::map) {
    add_range(key, node, choices);
  } else if (node.children.empty()) {
    throw bad_input(node.origin, key->name() + ": the list is empty", "give a value, or leave the key out");
  } else {
    for (const YamlNode& item : node.children) {
      if (in_list || continues_a_number(key, node, item)) {
        throw bad_input(item.origin,
                        key->name() + (in_list ? ": a list cannot hold a list"
                                               : ": a comma splits a number in this list"),
                        "write it as [0.5, 500, 1000], with a space after each comma");
      }
      add_choices(key, item, true, choices);
    }
  }
  if (choices.size() > max_points) {
    throw too_many_points(node.origin);
  }
}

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

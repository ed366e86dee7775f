#include "manager/campaign/layer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "common/text.hpp"
#include "manager/campaign/goals.hpp"

namespace discobench {
namespace {

/// Pairs of keys of which each replaces the other in the layers below.
constexpr std::array alternatives{std::pair{"topics", "topics_per_participant"},
                                  std::pair{"duration", "sample_count"}};

void check_group_name(const std::string& name, const Origin& origin) {
  constexpr std::size_t longest = 32;
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || name.size() > longest || !std::ranges::all_of(name, allowed) ||
      std::isalpha(name[0]) == 0) {
    throw bad_input(origin, "groups: " + quote(name) + " cannot name a group",
                    fmt::format("use up to {} letters, digits, _ and -, and begin with a letter", longest));
  }
  if (fold(name) == main_group) {
    throw bad_input(origin, "groups: " + quote(name) + " is the name of the campaign's own participants",
                    "choose another");
  }
}

void check_case_name(const std::string& name, const Origin& origin) {
  constexpr std::size_t longest = 200;
  if (name.size() > longest || name.find_first_of("\n\t") != std::string::npos) {
    throw bad_input(origin, "case: " + quote(name) + " cannot label a point",
                    fmt::format("give a name of one line, with up to {} bytes", longest));
  }
}

const Field* known_key(const std::string& name, const Origin& origin) {
  const auto [group, plain] = split_group(name);
  if (const Field* key = find_key(name)) {
    return key;
  }
  if (const Field* key = find_key(plain)) {
    throw bad_input(origin, in_group(group, key->name()) + ": this key is the same for all groups",
                    "move it out of `groups`");
  }
  std::vector<std::string> names = key_names();
  names.insert(names.end(), {"cases", "forecast", "groups", "scenarios", "search", "thresholds"});
  std::erase_if(names, [&, &own = group](const std::string& one) {
    return !own.empty() && find_key(in_group(own, one)) == nullptr;
  });
  throw bad_input(origin,
                  "unknown key " + quote(plain) + (group.empty() ? "" : " in the group " + quote(group)),
                  name.find(':') != std::string::npos ? "put a space after the colon"
                  : name == "nodes" ? "this is a topology: name it in a campaign, as `topology: FILE`"
                                    : suggestion(plain, names));
}

void add_key(Layer& layer, const Field* key, const YamlNode& value, const Origin& origin) {
  if (layer.contains(key)) {
    throw bad_input(origin, "duplicate key " + quote(key->name()),
                    "keep one; for several values write a list, as [a, b]");
  }
  const auto is_map = [](const YamlNode& node) { return node.kind == YamlNode::Kind::map; };
  if (key->name() == "scenario" && (is_map(value) || std::ranges::any_of(value.children, is_map))) {
    throw bad_input(origin, "scenario: this key takes a scenario's name, and not its steps",
                    "write them as `scenarios: {reboot: [{crash: robot2, for: 5s}]}`");
  }
  add_choices(key, value, false, layer[key]);
  if (key->name() == "case") {
    check_case_name(layer[key].front().value.case_(), origin);
  }
}

bool is_about_groups(const std::string& name) {
  return fold(name.substr(0, name.find('.'))) == "groups";
}

/// `name` is `groups`, `groups.NAME` or `groups.NAME.KEY`.
void add_groups(Layer& layer, const std::string& name, const YamlNode& value, const Origin& origin) {
  const std::vector<std::string> parts = split(name, '.');
  if (parts.size() > 1) {
    check_group_name(parts[1], origin);
  }
  if (parts.size() > 2) {
    add_key(layer, known_key(name, origin), value, origin);
    return;
  }
  if (value.kind != YamlNode::Kind::map || value.children.empty()) {
    throw bad_input(
        origin, name + (parts.size() == 1 ? ": this must be a map of names" : ": this must be a map of keys"),
        "write each group on a line of its own, as console: {participants: 1}");
  }
  for (const YamlNode& entry : value.children) {
    add_groups(layer, name + "." + std::string(trim(entry.key)), entry, entry.key_origin());
  }
}

}  // namespace

bool InSchemaOrder::operator()(const Field* one, const Field* other) const {
  return one->group() == other->group() || fold(one->group()) == fold(other->group())
             ? one->declared()->index() < other->declared()->index()
             : fold(one->group()) < fold(other->group());
}

Layer read_layer(const YamlNode& map, bool is_case) {
  if (map.kind != YamlNode::Kind::map) {
    throw bad_input(map.origin, is_case ? "a case must be a map of keys" : "a campaign must be a map of keys",
                    is_case ? "write it as - {middleware: fastdds}"
                            : "write a line such as `participants: [10, 20]`, with a space after the colon");
  }
  Layer layer;
  for (const YamlNode& entry : map.children) {
    const Origin origin = entry.key_origin();
    if (fold(entry.key) == "cases") {
      if (is_case) {
        throw bad_input(origin, "a case cannot have cases", "list them all under the campaign's `cases`");
      }
      continue;
    }
    if (is_about_groups(entry.key)) {
      add_groups(layer, entry.key, entry, origin);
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
    const std::string name = set.substr(0, equals);
    const std::string text = set.substr(equals + 1);
    if (is_goal(name)) {
      continue;
    }
    if (fold(name.substr(0, name.find_first_of(".["))) == "cases") {
      throw bad_input(origin, "cases can be given only in the campaign's file",
                      "put them there, or set their keys one by one, which then hold for every case");
    }
    if (is_about_groups(name)) {
      add_groups(layer, std::string(trim(name)), parse_flag_value(text, origin.source), origin);
      continue;
    }
    const Field* key = known_key(name, origin);
    add_key(layer, key,
            key->name() == "name" || key->name() == "case" ? YamlNode{YamlNode::Kind::scalar, origin, text}
                                                           : parse_flag_value(text, origin.source),
            origin);
  }
  return layer;
}

Layer overlay(Layer below, const Layer& above) {
  for (const auto& [one, other] : alternatives) {
    if (above.contains(find_key(one)) || above.contains(find_key(other))) {
      below.erase(find_key(one));
      below.erase(find_key(other));
    }
  }
  for (const auto& [key, choices] : above) {
    below[key] = choices;
  }
  return below;
}

}  // namespace discobench

#include "monitor/results/filter.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

Value value_at(const v1::Point& point, const Field* key) {
  return key == nullptr ? Value(static_cast<double>(point.id())) : value_of(point.settings(), key);
}

Value parse(const Field* key, const std::string& text) {
  if (key == nullptr) {
    return parse_number(text);
  }
  v1::Settings settings;
  set_key(settings, key, text);
  return value_of(settings, key);
}

}  // namespace

Value find_value(const v1::Campaign& campaign, const Field* key, const std::string& text,
                 const std::string& flag) {
  Value wanted;
  try {
    wanted = parse(key, text);
  } catch (const Error& error) {
    throw bad_input({flag}, error.what(), error.hint());
  }
  std::set<Value> present;
  for (const v1::Point& point : campaign.points()) {
    present.insert(value_at(point, key));
  }
  if (present.contains(wanted)) {
    return wanted;
  }
  present.erase(Value{});
  std::vector<std::string> choices;
  for (const Value& value : present) {
    choices.push_back(to_text(value));
    if (fold(choices.back()) == fold(to_text(wanted))) {
      return value;
    }
  }
  throw bad_input(
      {flag}, "no point has " + (key == nullptr ? "the number" : key->name()) + " " + quote(text),
      choices.empty() ? "the key applies to none of them" : "the results have: " + join(choices, ", "));
}

Filter::Filter(const std::vector<std::string>& conditions, const v1::Campaign& campaign) {
  for (const std::string& condition : conditions) {
    const auto equals = condition.find('=');
    if (equals == std::string::npos) {
      throw bad_input({"--where"}, quote(condition) + " is not KEY=VALUE", "write it as participants=20");
    }
    const std::string name = condition.substr(0, equals);
    const Field* key = find_key(name);
    if (key == nullptr && fold(name) != "point") {
      throw bad_input({"--where"}, "unknown key " + quote(name), suggestion(name, key_names()));
    }
    wanted_[key].insert(find_value(campaign, key, condition.substr(equals + 1), "--where"));
  }
}

bool Filter::selects(const v1::Point& point) const {
  return std::ranges::all_of(
      wanted_, [&](const auto& wanted) { return wanted.second.contains(value_at(point, wanted.first)); });
}

}  // namespace discobench

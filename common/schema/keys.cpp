#include "common/schema/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

/// A word without its joiners, so that `ECDSA P-256` is `ecdsa-p256`.
std::string squeezed(std::string_view word) {
  return replace_all(replace_all(fold(word), "-", ""), "udpv", "udp");
}

std::string parse_choice(const Field* key, std::string_view text) {
  std::vector<std::string> choices;
  for (int i = 1; i < key->declared()->enum_type()->value_count(); ++i) {
    choices.push_back(spelling(key->declared()->enum_type()->value(i)));
    if (squeezed(choices.back()) == squeezed(text)) {
      return choices.back();
    }
  }
  throw bad_input("unknown value " + quote(text), suggestion(text, choices));
}

bool parse_switch(std::string_view text) {
  const std::string word = fold(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") {
    return true;
  }
  if (word == "false" || word == "no" || word == "off" || word == "0") {
    return false;
  }
  throw bad_input(quote(text) + " is neither true nor false", "write true or false");
}

double parse_in_range(const Field* key, std::string_view text) {
  const v1::Key& rules = rules_of(key);
  if (!rules.zero_word().empty() && fold(text) == rules.zero_word()) {
    return 0;
  }
  const double number = parse_quantity(key, text);
  const std::string unit = replace_all(column_of(key).substr(key->name().size()), "_", " ");
  const bool may_be_empty = !key->group().empty() && key->declared()->name() == "participants";
  const double least = may_be_empty ? 0 : rules.min();
  const std::string hint = fmt::format("use {} to {}{}{}", format_number(least), format_number(rules.max()),
                                       unit, rules.zero_word().empty() ? "" : ", or " + rules.zero_word());
  if (key->cpp_type() != Field::CPPTYPE_DOUBLE) {
    if (number != std::floor(number)) {
      throw bad_input(quote(text) + " is not a whole number", hint);
    }
    if (rules.unit() == v1::Key::PLAIN && trim(text).ends_with(".000")) {
      throw bad_input("the point in " + quote(text) + " is ambiguous", "write thousands as 1000");
    }
  }
  if (number < least || number > rules.max()) {
    throw bad_input(quote(text) + " is out of range", hint);
  }
  return number;
}

Value parse_value(const Field* key, std::string_view text) {
  if (trim(text).empty()) {
    throw bad_input("no value is given", "give one, or leave the key out");
  }
  switch (key->cpp_type()) {
    case Field::CPPTYPE_STRING:
      return printable(trim(text));
    case Field::CPPTYPE_ENUM:
      return parse_choice(key, text);
    case Field::CPPTYPE_BOOL:
      return parse_switch(text);
    default:
      return parse_in_range(key, text);
  }
}

}  // namespace

const Field* find_key(std::string_view name) {
  static const std::map<std::string, const Field*> by_name = [] {
    std::map<std::string, const Field*> keys;
    for (const Field* key : fields_of(v1::Settings::descriptor())) {
      keys.insert({{fold(key->name()), key}, {fold(column_of(key)), key}});
    }
    return keys;
  }();
  const auto [group, plain] = split_group(name);
  const auto found = by_name.find(fold(plain));
  if (found == by_name.end() || group.empty()) {
    return found == by_name.end() ? nullptr : found->second;
  }
  return rules_of(found->second).in_groups() ? Field::of(found->second->declared(), group) : nullptr;
}

const Field* sibling(const Field* key, const std::string& name) {
  const Field* own = find_key(in_group(key->group(), name));
  return own != nullptr ? own : find_key(name);
}

std::vector<const Field*> keys_in(const std::vector<const v1::Settings*>& all) {
  std::vector<const Field*> keys = fields_of(v1::Settings::descriptor());
  std::map<std::string, std::set<int>> given;
  for (const v1::Settings* settings : all) {
    for (const v1::Settings& group : settings->groups()) {
      for (const Field* key : fields_of(v1::Settings::descriptor())) {
        if (rules_of(key).in_groups() && value_of(group, key) != Value{}) {
          given[group.name()].insert(key->declared()->index());
        }
      }
    }
  }
  for (const auto& [group, places] : given) {
    for (const int place : places) {
      keys.push_back(Field::of(v1::Settings::descriptor()->field(place), group));
    }
  }
  return keys;
}

std::vector<const Field*> keys_in(const v1::Campaign& campaign) {
  std::vector<const v1::Settings*> all;
  for (const v1::Point& point : campaign.points()) {
    all.push_back(&point.settings());
  }
  return keys_in(all);
}

std::vector<std::string> key_names() {
  std::vector<std::string> names;
  for (const Field* key : fields_of(v1::Settings::descriptor())) {
    names.push_back(key->name());
  }
  return names;
}

const v1::Key& rules_of(const Field* key) {
  return key->options().GetExtension(v1::key);
}

bool is_exchange(v1::Test test) {
  return test == v1::TEST_LATENCY || test == v1::TEST_THROUGHPUT;
}

bool applies(v1::Tests only, v1::Test test) {
  switch (only) {
    case v1::TESTS_DISCOVERY:
      return !is_exchange(test);
    case v1::TESTS_EXCHANGE:
      return is_exchange(test);
    case v1::TESTS_LATENCY:
      return test == v1::TEST_LATENCY;
    case v1::TESTS_THROUGHPUT:
      return test == v1::TEST_THROUGHPUT;
    default:
      return true;
  }
}

std::vector<const Field*> keys_of(v1::Test test) {
  std::vector<const Field*> keys = fields_of(v1::Settings::descriptor());
  std::erase_if(keys, [&](const Field* key) { return !applies(rules_of(key).only(), test); });
  return keys;
}

std::vector<const Field*> keys_of(const v1::Campaign& campaign) {
  std::vector<const Field*> keys = keys_in(campaign);
  const v1::Test test = campaign.points().empty() ? v1::TEST_DISCOVERY : campaign.points(0).settings().test();
  std::erase_if(keys, [&](const Field* key) { return !applies(rules_of(key).only(), test); });
  return keys;
}

std::string column_of(const Field* key) {
  switch (rules_of(key).unit()) {
    case v1::Key::SECONDS:
      return key->name() + "_s";
    case v1::Key::BYTES:
      return key->name() + "_bytes";
    case v1::Key::PERCENT:
      return key->name() + "_percent";
    case v1::Key::MEGABITS:
      return key->name() + "_mbit_per_s";
    default:
      return key->name();
  }
}

double parse_quantity(const Field* key, std::string_view text) {
  switch (rules_of(key).unit()) {
    case v1::Key::SECONDS:
      return parse_seconds(text);
    case v1::Key::BYTES:
      return parse_bytes(text);
    case v1::Key::PERCENT:
      return parse_percent(text);
    case v1::Key::MEGABITS:
      return parse_megabits(text);
    default:
      return parse_number(text);
  }
}

void set_key(v1::Settings& settings, const Field* key, std::string_view text) {
  try {
    assign(settings, key, parse_value(key, text));
  } catch (const Error& error) {
    throw bad_input(key->name() + ": " + error.what(), error.hint());
  }
}

std::string describe(const v1::Settings& settings, const std::vector<const Field*>& keys) {
  std::vector<std::string> parts;
  for (const Field* key : keys) {
    const v1::Key::Unit unit = rules_of(key).unit();
    if (key->name() == "case" && settings.has_case_()) {
      parts.push_back(settings.case_() + (key == keys.back() ? "" : ","));
    } else if (const Value value = value_of(settings, key); !to_text(value).empty()) {
      const bool rate = unit == v1::Key::MEGABITS && std::holds_alternative<double>(value);
      parts.push_back(key->name() + "=" + to_text(value) +
                      (unit == v1::Key::SECONDS ? "s"
                       : rate                   ? "Mbit"
                                                : ""));
    }
  }
  return join(parts, " ");
}

}  // namespace discobench

#include "manager/campaign/choices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/campaign/request.hpp"

namespace discobench {
namespace {

using Kind = YamlNode::Kind;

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

/// A link's figure that has no unit is refused where people mean different things by it.
void require_unit(const Field* key, std::string_view text, const Origin& origin) {
  const v1::Key& rules = rules_of(key);
  if (rules.models() != v1::Key::LINKS || !is_bare_number(text)) {
    return;
  }
  located(origin, key->name() + ": ", [&] {
    const double number = parse_number(text);
    const std::string cause = quote(text) + " has no unit";
    if (rules.unit() == v1::Key::MEGABITS) {
      throw bad_input(cause, rate_hint);
    }
    if (rules.unit() == v1::Key::SECONDS && number >= 1) {
      throw bad_input(cause, fmt::format("write {0}ms or {0}s", format_number(number)));
    }
    if (rules.unit() == v1::Key::PERCENT && number > 0 && number < 1) {
      throw bad_input(cause,
                      fmt::format("write {}% or {}%", format_number(100 * number), format_number(number)));
    }
  });
}

bool is_numeric(const Field* key) {
  return key->cpp_type() == Field::CPPTYPE_DOUBLE || key->cpp_type() == Field::CPPTYPE_UINT32;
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

/// As in [010, 4], which YAML may read as octal, and in [500, 2, 000], where a number has been split.
bool has_leading_zero(const Field* key, const YamlNode& item) {
  return is_numeric(key) && item.text.size() == 3 && item.text[0] == '0' &&
         item.text.find_first_not_of("0123456789") == std::string::npos;
}

/// Whether a list's item looks like the end of a number: in [500, 2,000], in [2,500, 3,500] and in [0,5,
/// 1,5].
bool continues_a_number(const Field* key, const YamlNode& list, const YamlNode& item) {
  if (!is_numeric(key) || (item.after_bare_comma && has_leading_zero(key, item))) {
    return is_numeric(key);
  }
  const bool whole = key->cpp_type() == Field::CPPTYPE_UINT32 && rules_of(key).unit() == v1::Key::PLAIN;
  return item.after_bare_comma && (!whole || item.text.size() == 3) &&
         !std::all_of(list.children.begin() + 1, list.children.end(),
                      std::mem_fn(&YamlNode::after_bare_comma));
}

}  // namespace

Error too_many_points(const Origin& origin) {
  return bad_input(origin, fmt::format("the campaign has more than the limit of {} points", max_points),
                   "use larger steps, or split it into several campaigns");
}

void add_range(const Field* key, const YamlNode& range, std::vector<Choice>& choices) {
  const std::string prefix = key->name() + ": ";
  if (!is_numeric(key)) {
    throw bad_input(range.origin, prefix + "only numbers can be a range", "write a list, as [a, b]");
  }
  const std::vector<std::string> parts{"from", "to", "step"};
  std::map<std::string, double> given;
  for (const YamlNode& part : range.children) {
    const Origin origin = part.key_origin();
    if (std::ranges::find(parts, fold(part.key)) == parts.end()) {
      throw bad_input(origin, prefix + "a range has no part " + quote(part.key),
                      "write it as {from: 10, to: 50, step: 10}, with a space after each colon");
    }
    require_unit(key, part.text, origin);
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

void add_choices(const Field* key, const YamlNode& node, bool in_list, std::vector<Choice>& choices) {
  if (node.kind == Kind::scalar) {
    for (const std::string& text : in_list ? std::vector{node.text} : bare_list(key, node.text)) {
      require_unit(key, text, node.origin);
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
      if (has_leading_zero(key, item)) {
        throw bad_input(item.origin, key->name() + ": " + quote(item.text) + " has a leading zero",
                        "write ten as 10, and a thousand as 1000");
      }
      add_choices(key, item, true, choices);
    }
  }
  if (choices.size() > max_points) {
    throw too_many_points(node.origin);
  }
}

}  // namespace discobench

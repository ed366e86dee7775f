// From what stands after a key, be it one value, a list or a range, to its values. Throws bad input.
#pragma once

#include <string>
#include <vector>
#include "common/error.hpp"
#include "common/schema/keys.hpp"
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

}  // namespace discobench

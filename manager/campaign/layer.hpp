// The keys that one source gives: the campaign's file, one of its cases, or --set. All of it throws bad
// input.
#pragma once

#include <map>
#include <string>
#include <vector>
#include "manager/campaign/choices.hpp"

namespace discobench {

/// As the schema declares them, and then each group's.
struct InSchemaOrder {
  bool operator()(const Field* one, const Field* other) const;
};

/// Keys with their values.
using Layer = std::map<const Field*, std::vector<Choice>, InSchemaOrder>;

Layer read_layer(const YamlNode& map, bool is_case);
Layer read_sets(const std::vector<std::string>& sets);
Layer overlay(Layer below, const Layer& above);

}  // namespace discobench

// Campaign keys by name, driven by their declarations in proto/campaign.proto.
#pragma once

#include <google/protobuf/message.h>
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>
#include "common/schema/axes.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/field.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/json.hpp"
#include "common/schema/steps.hpp"
#include "proto/campaign.pb.h"
#include "proto/results.pb.h"

namespace discobench {

/// The key with this name or column, in any letter case; null if there is none. It may be a group's.
const Field* find_key(std::string_view name);
/// The key of that name in the same group as `key`, or else the campaign's.
const Field* sibling(const Field* key, const std::string& name);
/// Every key of the schema, and then those of the groups that have a value in any of these.
std::vector<const Field*> keys_in(const std::vector<const v1::Settings*>& all);
std::vector<const Field*> keys_in(const v1::Campaign& campaign);
std::vector<std::string> key_names();
const v1::Key& rules_of(const Field* key);
/// Whether a key or a metric that is declared for `only` belongs to this test.
bool applies(v1::Tests only, v1::Test test);
/// The keys that apply to a test, in the order of their columns.
std::vector<const Field*> keys_of(v1::Test test);
/// The same, with its groups'.
std::vector<const Field*> keys_of(const v1::Campaign& campaign);
/// Latency or throughput.
bool is_exchange(v1::Test test);
/// The key's name and its unit: `timeout_s`.
std::string column_of(const Field* key);

/// A number in the key's unit, which need not be in the key's range.
double parse_quantity(const Field* key, std::string_view text);
/// Sets a key from what a user wrote. Throws bad input with a cause and a hint.
void set_key(v1::Settings& settings, const Field* key, std::string_view text);

/// "participants=20 security=none", for those of `keys` that apply. A case's name stands alone.
std::string describe(const v1::Settings& settings, const std::vector<const Field*>& keys);

inline bool is_built_in_qos(const v1::Settings& settings) {
  return settings.qos() == "benchmark" || settings.qos() == "default";
}

}  // namespace discobench

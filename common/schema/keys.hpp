// Campaign keys by name, driven by their declarations in proto/campaign.proto.
#pragma once

#include <google/protobuf/message.h>
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>
#include "common/schema/clock.hpp"
#include "common/schema/field.hpp"
#include "common/schema/groups.hpp"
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

/// "participants=20 security=none", for those of `keys` that apply.
std::string describe(const v1::Settings& settings, const std::vector<const Field*>& keys);

inline bool is_built_in_qos(const v1::Settings& settings) {
  return settings.qos() == "benchmark" || settings.qos() == "default";
}

// The keys by which a campaign's points are named and told apart. All of it follows from the schema.

/// `participants`, `robots` or `sample_size`: what a series runs along.
bool is_size_key(const Field* key);

/// The key's value, unless that only follows from another key and the size.
Value own_value(const v1::Settings& settings, const Field* key);

/// `asked` has, for each point, the value in force of each key that the user or the schema gave it.
void choose_axes(v1::Campaign& campaign, const std::vector<v1::Settings>& asked);

/// Adds keys until any two points that differ in more than their size also differ in an axis.
void complete_axes(v1::Campaign& campaign);

/// With `every_field`, also those that have their default value, as a page wants them.
std::string to_json(const google::protobuf::Message& message, bool every_field = false);
/// Passes over fields that it does not know. Gives what is wrong with the text, or nothing.
std::string parse_json(const std::string& json, google::protobuf::Message& message);

}  // namespace discobench

// Campaign keys by name, driven by their declarations in proto/campaign.proto.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "proto/campaign.pb.h"

namespace discobench {

using Field = google::protobuf::FieldDescriptor;

/// A scalar as exports show it. Nothing stands for "does not apply" or "not measured".
using Value = std::variant<std::monostate, bool, double, std::string>;

/// A message's fields, in the order of their declaration.
std::vector<const Field*> fields_of(const google::protobuf::Descriptor* message);

/// The key with this name or column, in any letter case; null if there is none.
const Field* find_key(std::string_view name);
std::vector<std::string> key_names();
const v1::Key& rules_of(const Field* key);
/// Whether a key or a metric that is declared for `only` belongs to this test.
bool applies(v1::Tests only, v1::Test test);
/// The keys that apply to a test, in the order of their columns.
std::vector<const Field*> keys_of(v1::Test test);
/// Latency or throughput.
bool is_exchange(v1::Test test);
/// The key's name and its unit: `timeout_s`.
std::string column_of(const Field* key);

/// A number in the key's unit, which need not be in the key's range.
double parse_quantity(const Field* key, std::string_view text);
/// Sets a key from what a user wrote. Throws bad input with a cause and a hint.
void set_key(v1::Settings& settings, const Field* key, std::string_view text);

/// Any scalar field. Enumerations come as users spell them.
Value value_of(const google::protobuf::Message& message, const Field* field);
/// The reverse of `value_of`, without checks.
void assign(google::protobuf::Message& message, const Field* field, const Value& value);
std::string to_text(const Value& value);

/// DISCOVERY_MULTICAST is "multicast", and IDENTITY_RSA_2048 is "rsa-2048".
std::string spelling(const google::protobuf::EnumValueDescriptor* value);

template <typename Enum>
  requires google::protobuf::is_proto_enum<Enum>::value
std::string spelling(Enum value) {
  return spelling(google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value));
}

/// "participants=20 security=none", for those of `keys` that apply.
std::string describe(const v1::Settings& settings, const std::vector<const Field*>& keys);

}  // namespace discobench

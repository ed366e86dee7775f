// The scalar fields of the schema's messages, by name.
#pragma once

#include <google/protobuf/message.h>
#include <string>
#include <variant>
#include <vector>

namespace discobench {

/// A field of a message, or a key of one group of a Settings. Each exists once, so its address identifies it.
class Field {
 public:
  using Declared = google::protobuf::FieldDescriptor;
  using enum Declared::CppType;

  /// Null for null.
  static const Field* of(const Declared* declared, const std::string& group = {});

  /// A group's key is `groups.NAME.KEY`.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& group() const { return group_; }
  [[nodiscard]] const Declared* declared() const { return declared_; }
  [[nodiscard]] Declared::CppType cpp_type() const { return declared_->cpp_type(); }
  [[nodiscard]] const google::protobuf::FieldOptions& options() const { return declared_->options(); }

 private:
  Field(const Declared* declared, const std::string& group);

  const Declared* declared_;
  std::string group_;
  std::string name_;
};

/// A scalar as exports show it. Nothing stands for "does not apply" or "not measured".
using Value = std::variant<std::monostate, bool, double, std::string>;

/// In the order of their declaration. Of Settings, the keys.
const std::vector<const Field*>& fields_of(const google::protobuf::Descriptor* message);

/// Null if it has none of that name.
inline const Field* field_of(const google::protobuf::Descriptor* message, const std::string& name) {
  return Field::of(message->FindFieldByName(name));
}

/// Enumerations come as users spell them.
Value value_of(const google::protobuf::Message& message, const Field* field);
/// The reverse of `value_of`, without checks. A group's key makes its group.
void assign(google::protobuf::Message& message, const Field* field, const Value& value);
std::string to_text(const Value& value);

/// DISCOVERY_MULTICAST is "multicast", IDENTITY_RSA_2048 is "rsa-2048", and _PLUS_ is "+".
std::string spelling(const google::protobuf::EnumValueDescriptor* value);

template <typename Enum>
  requires google::protobuf::is_proto_enum<Enum>::value
std::string spelling(Enum value) {
  return spelling(google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value));
}

}  // namespace discobench

#include "common/schema/field.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>

#include "common/schema/groups.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

using google::protobuf::Message;

Value number_or_word(double number, const Field::Declared* field) {
  const std::string& word = field->options().GetExtension(v1::key).zero_word();
  return number == 0 && !word.empty() ? Value(word) : number;
}

Value value_in(const Message& message, const Field::Declared* field) {
  const auto* reflection = message.GetReflection();
  if (field->has_presence() && !reflection->HasField(message, field)) {
    return {};
  }
  switch (field->cpp_type()) {
    case Field::CPPTYPE_STRING:
      return reflection->GetString(message, field);
    case Field::CPPTYPE_ENUM:
      return spelling(reflection->GetEnum(message, field));
    case Field::CPPTYPE_BOOL:
      return reflection->GetBool(message, field);
    case Field::CPPTYPE_DOUBLE:
      return number_or_word(reflection->GetDouble(message, field), field);
    case Field::CPPTYPE_UINT64:
      return static_cast<double>(reflection->GetUInt64(message, field));
    default:
      return number_or_word(reflection->GetUInt32(message, field), field);
  }
}

void assign_in(Message& message, const Field::Declared* field, const Value& value) {
  const auto* reflection = message.GetReflection();
  if (std::holds_alternative<std::monostate>(value)) {
    reflection->ClearField(&message, field);
    return;
  }
  const double number = std::holds_alternative<double>(value) ? std::get<double>(value) : 0;
  switch (field->cpp_type()) {
    case Field::CPPTYPE_STRING:
      reflection->SetString(&message, field, to_text(value));
      break;
    case Field::CPPTYPE_ENUM:
      for (int i = 0; i < field->enum_type()->value_count(); ++i) {
        if (spelling(field->enum_type()->value(i)) == to_text(value)) {
          reflection->SetEnum(&message, field, field->enum_type()->value(i));
          break;
        }
      }
      break;
    case Field::CPPTYPE_BOOL:
      reflection->SetBool(&message, field, value == Value(true) || number != 0);
      break;
    case Field::CPPTYPE_DOUBLE:
      reflection->SetDouble(&message, field, number);
      break;
    case Field::CPPTYPE_UINT64:
      reflection->SetUInt64(&message, field, static_cast<std::uint64_t>(number));
      break;
    default:
      reflection->SetUInt32(&message, field, static_cast<std::uint32_t>(number));
  }
}

}  // namespace

Field::Field(const Declared* declared, const std::string& group)
    : declared_(declared), group_(group), name_(in_group(group, declared->name())) {}

const Field* Field::of(const Declared* declared, const std::string& group) {
  static std::mutex mutex;
  static std::map<std::pair<const Declared*, std::string>, Field> all;
  if (declared == nullptr) {
    return nullptr;
  }
  const std::lock_guard lock(mutex);
  const std::pair key(declared, group);
  const auto found = all.find(key);
  return &(found != all.end() ? found : all.emplace(key, Field(declared, group)).first)->second;
}

const std::vector<const Field*>& fields_of(const google::protobuf::Descriptor* message) {
  static std::mutex mutex;
  static std::map<const google::protobuf::Descriptor*, std::vector<const Field*>> all;
  const std::lock_guard lock(mutex);
  const auto [entry, added] = all.try_emplace(message);
  for (int i = 0; added && i < message->field_count(); ++i) {
    if (message != v1::Settings::descriptor() || message->field(i)->options().HasExtension(v1::key)) {
      entry->second.push_back(Field::of(message->field(i)));
    }
  }
  return entry->second;
}

Value value_of(const Message& message, const Field* wanted) {
  if (!wanted->group().empty()) {
    const v1::Settings* group = find_group(dynamic_cast<const v1::Settings&>(message), wanted->group());
    return group == nullptr ? Value{} : value_in(*group, wanted->declared());
  }
  return value_in(message, wanted->declared());
}

void assign(Message& message, const Field* field, const Value& value) {
  if (field->group().empty()) {
    assign_in(message, field->declared(), value);
  } else if (auto& settings = dynamic_cast<v1::Settings&>(message);
             value != Value{} || find_group(settings, field->group()) != nullptr) {
    assign_in(make_group(settings, field->group()), field->declared(), value);
  }
}

std::string to_text(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return *text;
  }
  if (const auto* number = std::get_if<double>(&value)) {
    return format_number(*number);
  }
  if (const auto* flag = std::get_if<bool>(&value)) {
    return *flag ? "true" : "false";
  }
  return {};
}

std::string spelling(const google::protobuf::EnumValueDescriptor* value) {
  if (value == nullptr) {
    return "unknown";
  }
  // The prefix is the type's name, with an underscore after each of its words.
  const std::string& type = value->type()->name();
  const auto words = std::ranges::count_if(type, [](unsigned char c) { return std::isupper(c) != 0; });
  return replace_all(replace_all(lower_case(value->name().substr(type.size() + words)), "_plus_", "+"), "_",
                     "-");
}

}  // namespace discobench

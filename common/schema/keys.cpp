#include "common/schema/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

using google::protobuf::Message;

/// A word without its joiners, so that `ECDSA P-256` is `ecdsa-p256`.
std::string squeezed(std::string_view word) {
  return replace_all(replace_all(fold(word), "-", ""), "udpv", "udp");
}

std::string parse_choice(const Field* key, std::string_view text) {
  std::vector<std::string> choices;
  for (int i = 1; i < key->enum_type()->value_count(); ++i) {
    choices.push_back(spelling(key->enum_type()->value(i)));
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
  const std::string hint =
      fmt::format("use {} to {}{}{}", format_number(rules.min()), format_number(rules.max()), unit,
                  rules.zero_word().empty() ? "" : ", or " + rules.zero_word());
  if (key->cpp_type() != Field::CPPTYPE_DOUBLE) {
    if (number != std::floor(number)) {
      throw bad_input(quote(text) + " is not a whole number", hint);
    }
    if (rules.unit() == v1::Key::PLAIN && trim(text).ends_with(".000")) {
      throw bad_input("the point in " + quote(text) + " is ambiguous", "write thousands as 1000");
    }
  }
  if (number < rules.min() || number > rules.max()) {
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

Value number_or_word(double number, const Field* field) {
  return number == 0 && !rules_of(field).zero_word().empty() ? Value(rules_of(field).zero_word()) : number;
}

}  // namespace

std::vector<const Field*> fields_of(const google::protobuf::Descriptor* message) {
  std::vector<const Field*> fields;
  fields.reserve(message->field_count());
  for (int i = 0; i < message->field_count(); ++i) {
    fields.push_back(message->field(i));
  }
  return fields;
}

const Field* find_key(std::string_view name) {
  static const std::map<std::string, const Field*> by_name = [] {
    std::map<std::string, const Field*> keys;
    for (const Field* key : fields_of(v1::Settings::descriptor())) {
      keys.insert({{fold(key->name()), key}, {fold(column_of(key)), key}});
    }
    return keys;
  }();
  const auto found = by_name.find(fold(name));
  return found == by_name.end() ? nullptr : found->second;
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

Value value_of(const Message& message, const Field* field) {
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

void assign(Message& message, const Field* field, const Value& value) {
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
  return replace_all(lower_case(value->name().substr(type.size() + words)), "_", "-");
}

std::string describe(const v1::Settings& settings, const std::vector<const Field*>& keys) {
  std::vector<std::string> parts;
  for (const Field* key : keys) {
    const v1::Key::Unit unit = rules_of(key).unit();
    if (const Value value = value_of(settings, key); !to_text(value).empty()) {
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

#include "common/schema/wording.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

/// `word` is given each field's name and form.
template <typename Word>
std::string replace_fields(std::string_view wording, Word word) {
  std::string text;
  for (std::size_t open = wording.find('{'); open != std::string_view::npos; open = wording.find('{')) {
    const std::size_t close = wording.find('}', open);
    const std::string field(wording.substr(open + 1, close - open - 1));
    const std::size_t colon = field.find(':');
    text += wording.substr(0, open);
    text += word(field.substr(0, colon), colon == std::string::npos ? "" : field.substr(colon + 1));
    wording.remove_prefix(close + 1);
  }
  return text.append(wording);
}

std::string in_form(const Value& value, const std::string& form) {
  if (form.empty()) {
    return to_text(value);
  }
  if (form.starts_with('?')) {
    const bool absent = value == Value(false) || value == Value(0.0) || value == Value(std::string());
    const double* number = std::get_if<double>(&value);
    return absent ? ""
                  : replace_all(form.substr(1), "$", number != nullptr ? rounded(*number) : to_text(value));
  }
  const double number = std::get<double>(value);
  if (form.starts_with('#')) {
    return count_of(static_cast<std::size_t>(number), form.substr(1));
  }
  if (form == "seconds") {
    return format_seconds(number);
  }
  if (form == "bytes") {
    return format_bytes(number);
  }
  if (form == "whole") {
    return fmt::format("{:.0f}", number);
  }
  if (form == "rounded") {
    return rounded(number);
  }
  throw std::logic_error("a wording has the unknown form " + form);
}

}  // namespace

v1::Notice fill_in(std::string_view wording, std::span<const Value> values) {
  if (values.size() != count_fields(wording)) {
    throw std::logic_error(fmt::format("{} values are given for '{}'", values.size(), wording));
  }
  v1::Notice notice;
  notice.set_text(replace_fields(wording, [&](const std::string& name, const std::string& form) {
    const Value& value = values[notice.fields_size()];
    v1::Notice::Field& field = *notice.add_fields();
    field.set_name(name);
    if (const double* number = std::get_if<double>(&value)) {
      field.set_number(*number);
    } else if (const bool* flag = std::get_if<bool>(&value)) {
      field.set_flag(*flag);
    } else {
      field.set_text(to_text(value));
    }
    return in_form(value, form);
  }));
  return notice;
}

std::string outline_of(std::string_view wording) {
  return replace_fields(wording, [](const std::string& name, const std::string& form) {
    const std::string field = "*" + name + "*";
    if (form.starts_with('?')) {
      return form == "?" ? std::string() : "\\[" + replace_all(form.substr(1), "$", field) + "\\]";
    }
    return form.starts_with('#') ? field + " " + form.substr(1) + "s" : field;
  });
}

std::string rounded(double number) {
  return number >= 100 ? fmt::format("{:.0f}", number)
                       : format_number(std::stod(fmt::format("{:.2e}", number)));
}

}  // namespace discobench

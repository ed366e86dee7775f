// Sentences with named fields. A field stands in braces, and a form may follow its name after a colon:
//   {host}                           As it is
//   {lag:seconds}, {buffer:bytes}    With a unit that suits its size
//   {share:whole}, {share:rounded}   Without decimals, or to three digits
//   {dropped:#frame}                 "1 frame", "2 frames"
//   {cores:? of $ cores}             What follows the ?, with the value for $, unless that is false, 0 or
//   empty
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/schema/field.hpp"
#include "proto/results.pb.h"

namespace discobench {

constexpr std::size_t count_fields(std::string_view wording) {
  return std::ranges::count(wording, '{');
}

template <typename Type>
Value field_value(const Type& value) {
  if constexpr (std::is_same_v<Type, bool>) {
    return value;
  } else if constexpr (std::is_arithmetic_v<Type>) {
    return static_cast<double>(value);
  } else {
    return std::string(value);
  }
}

/// A notice that has only its fields and its text. `values` has one for each field, in the wording's order.
v1::Notice fill_in(std::string_view wording, std::span<const Value> values);

/// As Markdown, with each field's name in italics, and square brackets around what may be left out.
std::string outline_of(std::string_view wording);

/// To three significant digits, or without decimals if it has more.
std::string rounded(double number);

}  // namespace discobench

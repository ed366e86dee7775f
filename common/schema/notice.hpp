// Makes notices from the catalogue.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/schema/notice_catalogue.hpp"
#include "common/schema/wording.hpp"
#include "proto/results.pb.h"

namespace discobench {

using Notices = std::vector<v1::Notice>;

/// The end of the catalogue if it has no such code, as for the results of a later release.
constexpr const NoticeKind* find_notice_kind(std::string_view code) {
  return std::ranges::find(catalogue::kinds, code, &NoticeKind::code);
}

/// A code that the compiler has found in the catalogue, with so many fields.
template <std::size_t Fields>
struct NoticeCode {
  consteval NoticeCode(const char* code) : kind(find_notice_kind(code)) {  // NOLINT(*-explicit-*)
    if (kind == catalogue::kinds.end() || count_fields(kind->wording) != Fields) {
      throw std::logic_error("the catalogue has no notice with this code and so many fields");
    }
  }

  const NoticeKind* kind;
};

v1::Notice notice_of_kind(const NoticeKind& kind, std::span<const Value> values);

/// With a value for each field, in the wording's order.
template <typename... Values>
v1::Notice notice(NoticeCode<sizeof...(Values)> code, const Values&... values) {
  return notice_of_kind(*code.kind, std::array<Value, sizeof...(Values)>{field_value(values)...});
}

/// An empty remedy changes nothing.
v1::Notice with_remedy_in_words(v1::Notice notice, const std::string& remedy,
                                std::string_view separator = ": ");

/// The text or the notice, with the group that it is about if that is not the main one.
std::string about_group(const v1::Settings& settings, std::uint32_t group, const std::string& text);
v1::Notice about_group(const v1::Settings& settings, std::uint32_t group, v1::Notice notice);

/// Adds it to a campaign, a point or a run, unless that has it already.
template <typename Record>
void add_notice(Record& record, const v1::Notice& notice) {
  if (std::ranges::count(record.notices(), notice.text(), &v1::Notice::text) == 0) {
    *record.add_notices() = notice;
  }
}

/// Marks it as not to be run, for this reason.
void skip(v1::Point& point, const v1::Notice& reason);
void skip(v1::Run& run, const v1::Notice& reason);

}  // namespace discobench

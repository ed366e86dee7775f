#include "common/schema/notice.hpp"

#include "common/schema/groups.hpp"

namespace discobench {

v1::Notice notice_of_kind(const NoticeKind& kind, std::span<const Value> values) {
  v1::Notice notice = fill_in(kind.wording, values);
  notice.set_code(std::string(kind.code));
  notice.set_severity(kind.severity);
  return notice;
}

v1::Notice with_remedy_in_words(v1::Notice notice, const std::string& remedy, std::string_view separator) {
  if (!remedy.empty()) {
    notice.set_remedy(remedy);
    notice.mutable_text()->append(separator).append(remedy);
  }
  return notice;
}

std::string about_group(const v1::Settings& settings, std::uint32_t group, const std::string& text) {
  return group == 0 ? text : "the group " + group_name(settings, group) + ": " + text;
}

v1::Notice about_group(const v1::Settings& settings, std::uint32_t group, v1::Notice notice) {
  notice.set_group(group == 0 ? "" : group_name(settings, group));
  notice.set_text(about_group(settings, group, notice.text()));
  return notice;
}

void skip(v1::Point& point, const v1::Notice& reason) {
  point.set_skipped(reason.text());
  add_notice(point, reason);
}

void skip(v1::Run& run, const v1::Notice& reason) {
  run.set_status(v1::STATUS_SKIPPED);
  run.set_reason(reason.text());
  add_notice(run, reason);
}

}  // namespace discobench

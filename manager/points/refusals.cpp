#include "manager/points/refusals.hpp"

#include <algorithm>
#include <stdexcept>
#include <variant>
#include <vector>

#include "common/schema/notice.hpp"
#include "manager/points/refusal_table.hpp"

namespace discobench {
namespace {

v1::Notice skip_notice(const Refusal& entry, std::span<const Value> values) {
  return notice_of_kind({.code = entry.code, .severity = v1::Notice::SEVERITY_SKIP, .wording = entry.reason},
                        values);
}

Refused refusal_for(const Refusal& entry, const Match& match, const Asked& at) {
  const std::string key =
      at.as_given(match.key.empty() ? std::string(entry.keys.substr(0, entry.keys.find(' '))) : match.key);
  const std::string reason = fill_in(entry.reason, match.values).text();
  return {entry.code, match.origin.value_or(at.request.origin(key)),
          match.origin ? reason : key + ": " + reason,
          match.remedy.empty() ? std::string(entry.hint) : in_words(match.remedy)};
}

/// `stage_of` completes what is asked of one group to what this kind of condition is given.
template <typename Stage, typename StageOf>
std::optional<v1::Notice> first_match(const PointRequest& request, const v1::Settings& point,
                                      bool carries_frames, StageOf stage_of) {
  std::vector<Stage> groups;
  for (std::uint32_t group = 0; group < group_count(point); ++group) {
    groups.push_back(stage_of(Asked{request, point, group, settings_of_group(point, group), carries_frames}));
  }
  for (const Refusal& entry : refusal_table()) {
    const auto* condition = std::get_if<Condition<Stage>>(&entry.condition);
    for (const Stage& at : groups) {
      const std::optional<Match> match = condition == nullptr ? std::nullopt : (*condition)(at);
      if (match && entry.outcome == Refusal::Outcome::refused) {
        throw refusal_for(entry, *match, at);
      }
      if (match) {
        return about_group(point, at.group, with_remedy(skip_notice(entry, match->values), match->remedy));
      }
    }
  }
  return std::nullopt;
}

const Refusal& entry_of(std::string_view code) {
  const auto entry = std::ranges::find(refusal_table(), code, &Refusal::code);
  if (entry == refusal_table().end()) {
    throw std::logic_error("the table of refusals has no " + std::string(code));
  }
  return *entry;
}

}  // namespace

void check_as_asked(const PointRequest& request, bool carries_frames) {
  first_match<Asked>(request, request.settings, carries_frames, [](Asked asked) { return asked; });
}

std::optional<v1::Notice> check_in_force(const PointRequest& request, const v1::Point& point,
                                         const PointSetup& setup, std::span<const v1::Host> hosts,
                                         bool carries_frames) {
  return first_match<InForce>(request, point.settings(), carries_frames, [&](Asked asked) {
    return InForce{std::move(asked), setup, hosts, point.id() == 1};
  });
}

std::optional<v1::Notice> check_plannable(const PointRequest& request, const v1::Point& point,
                                          const PointSetup& setup, std::span<const v1::Host> hosts,
                                          bool carries_frames) {
  return first_match<Plannable>(request, point.settings(), carries_frames, [&](Asked asked) {
    return Plannable{{std::move(asked), setup, hosts, point.id() == 1}};
  });
}

Refused planners_refusal(std::string_view code, const Origin& origin, const Error& error) {
  return {entry_of(code).code, origin, error.what(), error.hint()};
}

v1::Notice planners_skip(std::string_view code, const Error& error) {
  return skip_notice(entry_of(code), std::vector<Value>{std::string(error.what())});
}

}  // namespace discobench

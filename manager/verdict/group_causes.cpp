#include "manager/verdict/group_causes.hpp"

#include <fmt/format.h>

#include "common/schema/keys.hpp"
#include "manager/plan/cures.hpp"
#include "manager/verdict/gaps.hpp"
#include "manager/verdict/symptoms.hpp"

namespace discobench {
namespace {

/// "console (Fast DDS 2.9.1)".
std::string name_with_library(const Facts& facts, std::uint32_t group) {
  const v1::Library& library =
      group == 0 ? facts.point.library() : facts.point.group_libraries(static_cast<int>(group) - 1);
  return fmt::format("{} ({} {})", group_name(facts.settings(), group), library.vendor(), library.version());
}

std::string between(const Facts& facts, std::pair<std::uint32_t, std::uint32_t> groups) {
  return "every missing match is between two groups, and most are between " +
         name_with_library(facts, groups.first) + " and " + name_with_library(facts, groups.second);
}

}  // namespace

std::optional<LikelyCause> groups_at_odds(const Facts& facts, const Verdict& verdict) {
  const v1::Settings& settings = facts.settings();
  const bool handshakes_failed = verdict.count([&](const v1::ParticipantResult& one) {
    return one.authentications_failed() > 0 && !has_authenticated(facts, one);
  }) > 0;
  for (std::uint32_t group = 1; handshakes_failed && group < group_count(settings); ++group) {
    const v1::KeyAgreement own = settings_of_group(settings, group).key_agreement();
    if (own != settings.key_agreement() && own != v1::KEY_AGREEMENT_UNSPECIFIED &&
        settings.has_key_agreement()) {
      return LikelyCause{
          v1::CAUSE_GROUPS_APART,
          fmt::format("handshakes failed, and {} agrees keys by {} where {} does by {}",
                      name_with_library(facts, 0), spelling(settings.key_agreement()),
                      name_with_library(facts, group), spelling(own)),
          {cures::common_key_agreement(settings, facts.hosts.front()), cures::one_middleware(settings)}};
    }
  }
  const auto groups = settings.groups().empty() ? std::nullopt : groups_apart(facts, verdict);
  if (!groups || facts.plan.has_incompatible_pairs || verdict.count([](const v1::ParticipantResult& one) {
        return one.incompatible_qos() > 0 && !one.complete();
      }) == 0) {
    return {};
  }
  return LikelyCause{v1::CAUSE_INCOMPATIBLE_QOS,
                     between(facts, *groups) + ", whose endpoints refused each other's QoS",
                     {{"in their QoS, make the partitions agree, and each group's writers offer what the "
                       "other's readers request"},
                      cures::one_qos(settings)}};
}

std::optional<LikelyCause> groups_unmet(const Facts& facts, const Verdict& verdict) {
  const auto groups = facts.settings().groups().empty() ? std::nullopt : groups_apart(facts, verdict);
  if (!groups || progress(facts, verdict) || own_timeout(facts.settings()).seconds() <= announcing_seconds) {
    return {};
  }
  const bool met = verdict.count([&](const v1::ParticipantResult& one) {
    return is_awaited(facts, one) && one.peers_found() < one.peers_expected();
  }) == 0;
  return LikelyCause{v1::CAUSE_GROUPS_APART,
                     between(facts, *groups) + (met ? "; their participants found each other"
                                                    : "; their participants did not find each other"),
                     {{met ? "in their QoS, make the partitions and the type information agree"
                           : "in their QoS, make the domain tags, multicast and peers agree"},
                      cures::one_qos(facts.settings())}};
}

}  // namespace discobench

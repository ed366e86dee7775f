#include "manager/verdict/wire_causes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/keys.hpp"
#include "common/schema/living.hpp"
#include "common/text.hpp"
#include "manager/plan/cures.hpp"
#include "manager/verdict/slowing_causes.hpp"

namespace discobench {
namespace {

struct WireShortfall {
  std::size_t incomplete = 0;
  std::size_t silent = 0;
  std::size_t lacking_peers = 0;
  std::size_t waiting = 0;  // For acknowledgements
};

WireShortfall shortfall_of(const Facts& facts, const Verdict& verdict) {
  const auto& living = facts.plan.phases[facts.phase()].living();
  WireShortfall found;
  for (const v1::ParticipantResult& one : verdict.participants) {
    if (is_awaited(facts, one) && !one.complete()) {
      const std::uint32_t peers =
          has_servers(facts.settings()) ? 1
          : living.parts().empty()
              ? one.peers_expected()
              : peers_among(living, facts.plan.participants[one.index()].participant).participants;
      ++found.incomplete;
      found.silent += one.has_enable_time_s() ? 0 : 1;
      found.lacking_peers += one.peers_found() < peers ? 1 : 0;
      found.waiting += one.announcements_unacknowledged() > 0 ? 1 : 0;
    }
  }
  return found;
}

}  // namespace

std::string wire_shortfall(const Facts& facts, const Verdict& verdict) {
  const WireShortfall found = shortfall_of(facts, verdict);
  return fmt::format("of which {} lacked peers and {} lacked acknowledgements", found.lacking_peers,
                     found.waiting);
}

std::optional<LikelyCause> blocked_on_the_wire(const Facts& facts, const Verdict& verdict) {
  const v1::Settings& settings = facts.settings();
  const WireShortfall found = is_by_wire(settings) ? shortfall_of(facts, verdict) : WireShortfall();
  if (found.silent > 0 && has_any_app(settings)) {
    const auto spoke = std::ranges::find_if(verdict.participants, [](const v1::ParticipantResult& one) {
      return !one.has_enable_time_s() && !one.last_log().empty();
    });
    return LikelyCause{
        v1::CAUSE_SILENT_PROGRAM,
        "the tap saw no RTPS datagram from " + count_of(found.silent, "program") +
            (has_any_launcher(settings) ? ", which started no participant" : "") +
            (spoke == verdict.participants.end() ? ""
                                                 : fmt::format("; the last lines on {}: {}", spoke->host(),
                                                               replace_all(spoke->last_log(), "\n", " | "))),
        {{"make each program keep LD_PRELOAD, use the shared C library, and create a "
          "participant that discovers over UDP"}}};
  }
  const std::size_t alone = verdict.count([&](const v1::ParticipantResult& one) {
    return is_awaited(facts, one) && one.peers_found() + one.peers_lost() + one.datagrams_dropped() == 0;
  });
  if (alone > 0 && has_any_app(settings) && own_timeout(settings).seconds() > announcing_seconds &&
      !slow_links(facts, verdict)) {
    return LikelyCause{v1::CAUSE_GROUPS_APART,
                       count_of(alone, "participant") + " sent announcements, and found nobody",
                       {{"make the programs' domain tags, multicast and peers agree, over a network that "
                         "`discobench doctor` passes"}}};
  }
  if (found.incomplete > 0 && found.lacking_peers + found.waiting == 0 && facts.failed_step() == nullptr) {
    // Programs that have not come to rest in this time never will.
    const bool had_time = own_timeout(settings).seconds() >= 60 + settings.quiet_time();
    const Cure cure = !facts.seen.timed_out() ? cures::longer_quiet_time(settings)
                      : had_time ? Cure{"keep the programs from making new endpoints all the time"}
                                 : cures::longer_timeout(settings, ModelledTime(settings.quiet_time()));
    return LikelyCause{
        v1::CAUSE_NEVER_QUIET,
        fmt::format("{} had all that was announced, and had not been without news for {}",
                    count_of(found.incomplete, "participant"), format_seconds(settings.quiet_time())),
        {cure}};
  }
  return {};
}

}  // namespace discobench

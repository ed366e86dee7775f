// Why a step of a scenario did not end.
#include <fmt/format.h>

#include <cmath>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/verdict/steps.hpp"
#include "manager/verdict/symptoms.hpp"

namespace discobench {
namespace {

v1::Report::Change last_change(const Facts& facts) {
  return change_in(facts, facts.phase()).value_or(v1::Report::Change());
}

std::string still_held(const Facts& facts) {
  const std::uint64_t left = last_change(facts).parting_left();
  if (is_by_wire(facts.settings())) {
    return fmt::format("the leases of those that went had not run out, in {} cases", left);
  }
  return facts.plan.phases[facts.phase()].parting().of_peers()
             ? count_of(left, "client") + " had not dropped the server"
             : fmt::format("the others still held {} of their matches with those that went", left);
}

bool lacks_matches(const Facts& facts, const Verdict& verdict) {
  return verdict.count([&](const v1::ParticipantResult& one) {
    return is_awaited(facts, one) &&
           (one.matches() < one.matches_expected() || one.announcements_unacknowledged() > 0);
  }) > 0;
}

}  // namespace

std::string why_no_recovery(const Facts& facts, const std::string& shortfall) {
  const PlannedStep* step = facts.failed_step();
  if (step == nullptr) {
    return {};
  }
  const v1::Phase& phase = facts.plan.phases[step->phase];
  const v1::Report::Change change = last_change(facts);
  const double waited_s = static_cast<double>(phase.converged().timeout_ns() - phase.converged().from_ns()) /
                          1e9 / slowdown_of(facts.settings());
  const std::string state = change.still_ending() > 0 ? "some were still leaving"
                            : phase.parting().awaited() && change.parting_left() > 0 ? still_held(facts)
                            : shortfall.empty() ? "the last participant got there after that"
                                                : shortfall;
  return fmt::format("no recovery from {} ({}) in {}{}: {}", phase.name(), phase.label(),
                     format_seconds(waited_s), clock_remark(facts.settings()), state);
}

std::optional<LikelyCause> step_blocked(const Facts& facts, const Verdict& verdict) {
  const PlannedStep* step = facts.failed_step();
  if (step == nullptr) {
    return {};
  }
  const v1::Settings& settings = facts.settings();
  const v1::Report::Change change = last_change(facts);
  if (change.still_ending() > 0) {
    return LikelyCause{v1::CAUSE_STUCK_LEAVING,
                       fmt::format("the library had not finished deleting its participants in {} of the "
                                   "processes that were to leave",
                                   change.still_ending()),
                       "read the hosts' logs, and try a later release of the library"};
  }
  const bool unnoticed = facts.plan.phases[step->phase].parting().awaited() && change.parting_left() > 0;
  const bool served = verdict.count([&](const v1::ParticipantResult& one) {
    return one.role() == v1::ROLE_SERVER && facts.is_due(one.index());
  }) > 0;
  if (has_servers(settings) && !served && !facts.plan.phases[step->phase].parting().of_peers()) {
    return LikelyCause{v1::CAUSE_NO_SERVER,
                       "no " + verdict.server_noun +
                           " was left, and clients learn of each other's coming and going only from one",
                       "bring the server back with `for`, or use `servers: 2`"};
  }
  if (unnoticed && is_by_wire(settings)) {
    return LikelyCause{v1::CAUSE_NOT_NOTICED, still_held(facts),
                       "raise `timeout` past the lease that they announce"};
  }
  if (unnoticed) {
    return LikelyCause{
        v1::CAUSE_NOT_NOTICED,
        still_held(facts) + (std::isfinite(settings.lease())
                                 ? ", with a lease of " + format_seconds(settings.lease())
                                 : ", whose lease never runs out"),
        std::isfinite(settings.lease())
            ? "the library did not act on the lease: read its log lines, and try a later release"
            : "set `lease`"};
  }
  return {};
}

std::optional<LikelyCause> not_rediscovered(const Facts& facts, const Verdict& verdict) {
  if (facts.failed_step() == nullptr || !lacks_matches(facts, verdict)) {
    return {};
  }
  const auto [of_strangers, of_known] = missing_by_acquaintance(facts, verdict);
  std::vector<std::string> evidence;
  if (of_strangers > 0) {
    evidence.push_back(
        fmt::format("{} of the missing matches are with participants that had not been found", of_strangers));
  }
  if (of_known > 0) {
    evidence.push_back(fmt::format(
        "{} of the missing matches are with participants that had been found, but whose endpoints had not",
        of_known));
  }
  const bool restarted = std::ranges::any_of(facts.plan.participants, [&](const PlannedParticipant& one) {
    return one.participant.server() && one.first_step > 0 && facts.is_due(one.participant.index());
  });
  if (restarted) {
    evidence.emplace_back("a restarted server knows only of the clients that have told it again");
  }
  if (facts.secure() && verdict.count(&v1::ParticipantResult::authentications_failed) > 0) {
    evidence.emplace_back("handshakes failed");
  }
  return LikelyCause{
      v1::CAUSE_NOT_REDISCOVERED, evidence.empty() ? "it had stopped gaining matches" : join(evidence, "; "),
      of_known > of_strangers
          ? "one side dropped a peer that kept it, and so did not send its endpoints again, as can happen "
            "after an outage close to the lease: raise `lease`, or try a later release"
          : "raise `timeout` past several `announcement_period`s; --capture shows "
            "whether announcements arrive"};
}

}  // namespace discobench

#include "manager/verdict/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/verdict/blocking_causes.hpp"
#include "manager/verdict/gaps.hpp"
#include "manager/verdict/group_causes.hpp"
#include "manager/verdict/slowing_causes.hpp"
#include "manager/verdict/step_causes.hpp"
#include "manager/verdict/symptoms.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

constexpr std::size_t max_log_groups = 30;

/// All that was measured and points to no cause, for the reader to go on from.
LikelyCause unknown(const Facts& facts, const Verdict& verdict) {
  const auto awaited = [&](const Result& one) { return is_awaited(facts, one); };
  const auto acquainted = verdict.count([&](const Result& one) {
    return awaited(one) && one.peers_found() >= std::max(1U, one.peers_expected());
  });
  std::vector<std::string> seen{fmt::format("cause unknown: {} of {} participants had found all peers",
                                            acquainted, verdict.count(awaited))};
  const std::optional<Symptom> drops = kernel_drops(facts, verdict.run);
  seen.push_back(drops ? drops->evidence : "the kernel dropped no datagram");
  const v1::HostResult& busiest =
      *std::ranges::max_element(verdict.run.hosts(), {}, &v1::HostResult::cpu_busy_percent);
  seen.push_back(fmt::format("no CPU was over {:.0f}% busy", busiest.cpu_busy_percent()));
  if (facts.seen.timed_out() && !is_gaining(facts)) {
    seen.emplace_back("nothing was being gained, so load is not the cause");
  }
  // Such a fault leaves no trace, so it is only a suspect.
  for (const v1::Resolution::Hazard& hazard : facts.point.hazards()) {
    if (hazard.loses_endpoints() && acquainted == verdict.count(awaited)) {
      return {v1::CAUSE_UNKNOWN, join(seen, "; "), {{hazard.remedy() + ", since " + hazard.evidence()}}};
    }
  }
  return {v1::CAUSE_UNKNOWN, join(seen, "; ")};
}

LikelyCause cause_of_slowness(const Facts& facts, const Verdict& verdict,
                              const std::optional<Symptom>& pace) {
  const v1::Settings& settings = facts.settings();
  const double seconds = own_timeout(settings).seconds();
  const bool emulated = is_slowed(settings);
  const std::string passed = format_seconds(seconds) + " of emulated time had passed";
  const std::optional<LikelyCause> slowed_by = find_slowing_cause(facts, verdict);
  if (pace && slowed_by) {
    return {slowed_by->cause, slowed_by->evidence + "; " + pace->evidence, slowed_by->remedy};
  }
  if (pace) {
    return {v1::CAUSE_STILL_PROGRESSING, pace->evidence + (emulated ? "; " + passed : ""), pace->remedy};
  }
  if (std::optional<LikelyCause> stuck =
          seconds > announcing_seconds ? not_rediscovered(facts, verdict) : std::nullopt) {
    stuck->evidence += slowed_by ? "; besides, " + slowed_by->evidence : "";
    return *stuck;
  }
  if (slowed_by) {
    return *slowed_by;
  }
  if (seconds <= announcing_seconds) {
    return {v1::CAUSE_SHORT_TIMEOUT,
            fmt::format("only {}, and the libraries can wait {} s before they repeat a message",
                        emulated ? passed : format_seconds(seconds) + " had passed", announcing_seconds),
            {more_time(facts, verdict)}};
  }
  const std::optional<LikelyCause> apart = groups_unmet(facts, verdict);
  return apart ? *apart : unknown(facts, verdict);
}

/// Even for a healthy run. A first announcement can come before its peer listens, so there must be time for a
/// second.
bool may_be_too_short(const v1::Settings& settings) {
  const bool announces_once = settings.has_initial_announcements() && settings.initial_announcements() == 0;
  return own_timeout(settings).seconds() <=
         (announces_once ? 2 * settings.announcement_period() : announcing_seconds);
}

/// A latency or throughput run whose endpoints matched, and stayed so.
bool is_stuck_in_exchange(const Facts& facts, const Verdict& verdict) {
  return is_exchange(facts.settings().test()) && facts.seen.crashes().empty() &&
         verdict.count(has_lost_matches) == 0 &&
         verdict.count(&Result::has_discovery_time_s) == verdict.participants.size();
}

std::string phase_of(const Facts& facts, const Verdict& verdict, v1::Cause cause) {
  const auto any = [&](auto condition) {
    return verdict.count([&](const Result& one) {
      return is_awaited(facts, one) && !one.complete() && condition(one);
    }) > 0;
  };
  if (is_stuck_in_exchange(facts, verdict)) {
    return "samples";
  }
  if (facts.failed_step() != nullptr) {
    const auto [of_strangers, of_known] = missing_by_acquaintance(facts, verdict);
    return of_known > 0 && of_strangers == 0 ? "endpoints" : "participants";
  }
  // The libraries tell of a secure peer only once it has authenticated, so the tap says whether they met.
  const bool met =
      cause != v1::CAUSE_PORT_CEILING && cause != v1::CAUSE_PEER_RANGE &&
      links_between_hosts(facts.plan, facts.seen).silent.empty() && !any([](const Result& one) {
        return (one.bytes_received_total() == 0 && !is_sibling(one)) || one.datagrams_rejected() > 0;
      });
  if (met && any([&](const Result& one) { return !has_authenticated(facts, one); })) {
    return "authentication";
  }
  return any([](const Result& one) { return one.peers_found() < std::max(1U, one.peers_expected()); })
             ? "participants"
             : "endpoints";
}

}  // namespace

std::optional<v1::Diagnosis> diagnose(const Facts& facts, const Verdict& verdict) {
  std::optional<LikelyCause> finding;
  std::optional<Symptom> pace;
  if (is_stuck_in_exchange(facts, verdict)) {
    // Unless the network explains it, the reason is the whole account.
    finding = facts.seen.timed_out() ? find_cause_in_network(facts, verdict) : std::nullopt;
  } else if (finding = find_blocking_cause(facts, verdict); !finding) {
    pace = progress(facts, verdict);
    finding = cause_of_slowness(facts, verdict, pace);
    for (Cure& cure : finding->remedy) {
      cure = may_be_too_short(facts.settings()) ? cure.with(more_time(facts, verdict)) : cure;
    }
  }
  if (!finding) {
    return std::nullopt;
  }
  const std::string remedy = in_words(finding->remedy);
  v1::Diagnosis diagnosis;
  diagnosis.set_phase(phase_of(facts, verdict, finding->cause));
  diagnosis.set_cause(spelling(finding->cause));
  diagnosis.set_evidence(finding->evidence);
  diagnosis.set_remedy(remedy.empty() ? "none is known; --capture and the hosts' logs show more" : remedy);
  diagnosis.set_progressing(pace || finding->cause == v1::CAUSE_SHORT_TIMEOUT);
  locate_gaps(facts, verdict, diagnosis);
  return diagnosis;
}

std::vector<v1::LogGroup> merge_log_groups(const v1::Observation& seen) {
  std::map<std::string, v1::LogGroup> by_text;
  for (const v1::Observation::Host& host : seen.hosts()) {
    for (const v1::LogGroup& group : host.report().log_groups()) {
      v1::LogGroup& merged = by_text[group.text()];
      merged.set_text(group.text());
      merged.set_lines(merged.lines() + group.lines());
      merged.set_participants(merged.participants() + group.participants());
    }
  }
  std::vector<v1::LogGroup> groups;
  for (auto& entry : by_text) {
    groups.push_back(std::move(entry.second));
  }
  std::ranges::stable_sort(groups, std::greater{}, &v1::LogGroup::lines);
  groups.resize(std::min(groups.size(), max_log_groups));
  return groups;
}

}  // namespace discobench

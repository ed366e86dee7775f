#include "manager/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/verdict/model_checks.hpp"
#include "manager/verdict/steps.hpp"
#include "manager/verdict/symptoms.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

constexpr std::size_t max_log_groups = 30;

/// All that was measured and points to no cause, for the reader to go on from.
LikelyCause unknown(const Facts& facts, const Verdict& verdict) {
  const auto awaited = [&](const Result& one) { return is_awaited(facts, one); };
  std::vector<std::string> seen{fmt::format(
      "cause unknown: {} of {} participants had found all peers", verdict.count([&](const Result& one) {
        return awaited(one) && one.peers_found() >= std::max(1U, one.peers_expected());
      }),
      verdict.count(awaited))};
  const std::optional<Symptom> drops = kernel_drops(verdict.run);
  seen.push_back(drops ? drops->evidence : "the kernel dropped no datagram");
  const v1::HostResult& busiest =
      *std::ranges::max_element(verdict.run.hosts(), {}, &v1::HostResult::cpu_busy_percent);
  seen.push_back(fmt::format("no CPU was over {:.0f}% busy", busiest.cpu_busy_percent()));
  return {v1::CAUSE_UNKNOWN, join(seen, "; "), "run it again with --capture, and read the hosts' logs"};
}

LikelyCause cause_of_slowness(const Facts& facts, const Verdict& verdict,
                              const std::optional<Symptom>& pace) {
  const v1::Settings& settings = facts.settings();
  const double seconds = own_timeout_s(settings);
  const bool emulated = is_slowed(settings);
  const std::string passed = format_seconds(seconds) + " of emulated time had passed";
  // A slowed run is meant to keep its machine busy, and to take long.
  const std::optional<LikelyCause> slowed_by = emulated && (pace || seconds < announcing_seconds)
                                                   ? slow_links(facts, verdict)
                                                   : find_slowing_cause(facts, verdict);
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
            std::string("raise `timeout`") + (emulated ? ", which is in real time" : "")};
  }
  return unknown(facts, verdict);
}

std::string phase_of(const Facts& facts, const Verdict& verdict, v1::Cause cause) {
  const auto any = [&](auto condition) {
    return verdict.count([&](const Result& one) {
      return is_awaited(facts, one) && !one.complete() && condition(one);
    }) > 0;
  };
  if (facts.failed_step() != nullptr) {
    const auto [of_strangers, of_known] = missing_by_acquaintance(facts, verdict);
    return of_known > 0 && of_strangers == 0 ? "endpoints" : "participants";
  }
  // The libraries tell of a secure peer only once it has authenticated, so the tap says whether they met.
  const bool met =
      cause != v1::CAUSE_PORT_CEILING && cause != v1::CAUSE_PEER_RANGE &&
      links_between_hosts(facts.plan, facts.seen).silent.empty() && !any([](const Result& one) {
        return (one.bytes_received_total() == 0 && !is_companion(one)) || one.datagrams_rejected() > 0;
      });
  if (met && any([&](const Result& one) { return !has_authenticated(facts, one); })) {
    return "authentication";
  }
  return any([](const Result& one) { return one.peers_found() < std::max(1U, one.peers_expected()); })
             ? "participants"
             : "endpoints";
}

}  // namespace

v1::Diagnosis diagnose(const Facts& facts, const Verdict& verdict) {
  const std::optional<LikelyCause> blocked_by = find_blocking_cause(facts, verdict);
  const std::optional<Symptom> pace = blocked_by ? std::nullopt : progress(facts, verdict);
  const LikelyCause finding = blocked_by ? *blocked_by : cause_of_slowness(facts, verdict, pace);
  v1::Diagnosis diagnosis;
  diagnosis.set_phase(phase_of(facts, verdict, finding.cause));
  diagnosis.set_cause(spelling(finding.cause));
  diagnosis.set_evidence(finding.evidence);
  diagnosis.set_remedy(finding.remedy);
  diagnosis.set_progressing(pace || finding.cause == v1::CAUSE_SHORT_TIMEOUT);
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

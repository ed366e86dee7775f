// What a run's observations amount to: its status, the reason, and what its reader should be warned of.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "manager/plan/remedy.hpp"
#include "manager/verdict/facts.hpp"
#include "proto/results.pb.h"

namespace discobench {

// The causes of an incomplete run, each as a function that looks for its evidence.

struct LikelyCause {
  v1::Cause cause;
  std::string evidence;
  Remedy remedy;
};

/// What rules completion out, however long the run would wait.
std::optional<LikelyCause> find_blocking_cause(const Facts& facts, const Verdict& verdict);

/// Where the groups' settings or libraries show why they do not match; and where only the gaps point to them.
std::optional<LikelyCause> groups_at_odds(const Facts& facts, const Verdict& verdict);
std::optional<LikelyCause> groups_unmet(const Facts& facts, const Verdict& verdict);

/// For a run whose completion is read from the wire.
std::string wire_shortfall(const Facts& facts, const Verdict& verdict);
std::optional<LikelyCause> blocked_on_the_wire(const Facts& facts, const Verdict& verdict);

/// Both libraries repeat their first announcement within this, so silence for longer means something.
inline constexpr double announcing_seconds = 1;

/// For an incomplete run. `verdict` has its hosts and participants.
std::optional<v1::Diagnosis> diagnose(const Facts& facts, const Verdict& verdict);

/// The hosts' groups of log lines as one list, the commonest first.
std::vector<v1::LogGroup> merge_log_groups(const v1::Observation& seen);

// What a latency or throughput run adds to the verdict.

/// Gives each host's UDP errors to one of its participants, so that they add up to the run's.
void attribute_udp_drops(const v1::Run& run, std::vector<v1::ParticipantResult>& participants);

/// Each is empty if it does not apply.
std::string why_exchange_invalid(const v1::Settings& settings,
                                 const std::vector<v1::ParticipantResult>& participants);
std::string why_exchange_incomplete(const v1::Settings& settings,
                                    const std::vector<v1::ParticipantResult>& participants);

/// For a run that has been summarised.
std::vector<std::string> exchange_warnings(const v1::Settings& settings, const v1::Run& run);

/// For a run that has its status and its metrics.
void add_warnings(const Facts& facts, Verdict& verdict);

/// `run` has the run's id, point, repetition and attempt.
Verdict judge(v1::Run run, const Facts& facts);

}  // namespace discobench

// What a run's measurements show, in the words that its reason, its diagnosis and its warnings share.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>
#include "manager/plan/plan.hpp"
#include "manager/plan/remedy.hpp"
#include "manager/verdict/facts.hpp"
#include "proto/observation.pb.h"

namespace discobench {

// From each agent's reading of its cores to one reading for each machine.

/// Of the cores that a host shares with others, in the busier of the run's timed parts.
struct MachineLoad {
  double span_s = 0;
  double cores = 0;
  double busy_cores = 0;
  double other_cores = 0;    // The part of `busy_cores` that is neither discobench's nor the network's
  double throttled_s = 0;    // Of this host alone
  bool others_left = false;  // A longer look afterwards found no other load

  [[nodiscard]] double percent(double some_cores) const { return 100 * some_cores / cores; }
  /// It had no time to spare, and the participants took most of it.
  [[nodiscard]] bool saturated() const;
  /// Likewise, but other programs took most of it.
  [[nodiscard]] bool crowded_out() const;
  [[nodiscard]] bool disturbed_by_others() const;
  [[nodiscard]] bool throttled() const;
  /// By its quota, for so long that the quota set the pace.
  [[nodiscard]] bool starved() const;
};

/// For each of the plan's hosts; nothing if the participants were never started.
std::vector<std::optional<MachineLoad>> machine_loads(const Facts& facts);

bool is_crowded_out(const Facts& facts);

/// Whether other programs showed in so short a span that it may have been a moment of the housekeeping that
/// even an idle machine does. Only load that lasts is worth a warning.
bool may_be_a_burst(const Facts& facts);

struct Symptom {
  double size = 0;  // Larger is worse, among symptoms of one kind
  std::string evidence;
  Remedy remedy;
};

/// The size is the share of the datagrams that arrived.
std::optional<Symptom> kernel_drops(const Facts& facts, const v1::Run& run);
std::optional<Symptom> throttling(const Facts& facts);
std::optional<Symptom> other_load(const Facts& facts);
/// Of a run that timed out while it was getting on at a pace that would have seen it through. The size is
/// the real time that the rest would have taken.
std::optional<Symptom> progress(const Facts& facts, const Verdict& verdict);
/// Whether it gained any match or peer in the last stretch before its deadline, be it ever so slowly.
bool is_gaining(const Facts& facts);
/// A timeout that fits its pace.
Cure more_time(const Facts& facts, const Verdict& verdict);

/// "participant 3 on host2", or "the discovery server on host2".
std::string name_of(const Verdict& verdict, std::uint32_t index);

// Which of a plan's matches a stalled run lacks, and which hosts did not hear each other.

/// Fills in `gaps` and `matches_missing`.
void locate_gaps(const Facts& facts, const Verdict& verdict, v1::Diagnosis& diagnosis);

/// The host at one end of every missing match, whose other end is elsewhere; empty if there is none. Of two
/// hosts, neither is more apart than the other.
std::string host_apart(const Facts& facts, const Verdict& verdict);

/// If every missing match is between two different groups: the two that lack the most.
std::optional<std::pair<std::uint32_t, std::uint32_t>> groups_apart(const Facts& facts,
                                                                    const Verdict& verdict);

/// How many missing matches are with participants that the one who lacks them does not know of, and how many
/// with those that it does.
std::pair<std::uint64_t, std::uint64_t> missing_by_acquaintance(const Facts& facts, const Verdict& verdict);

/// Pairs of hosts, listener first, whose participants must talk for the run to complete.
struct Links {
  std::set<std::pair<std::uint32_t, std::uint32_t>> heard;
  std::set<std::pair<std::uint32_t, std::uint32_t>> silent;
};

/// Only hosts whose participants have spoken count as silent.
Links links_between_hosts(const Plan& plan, const v1::Observation& seen);

}  // namespace discobench

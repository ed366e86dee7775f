// Which of a plan's matches a stalled run lacks, and which hosts did not hear each other.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "manager/verdict/facts.hpp"

namespace discobench {

/// By the hashes of their GUID prefixes: a participant of the process that sent under each.
std::unordered_map<std::uint64_t, std::uint32_t> speakers(const Plan& plan, const v1::Observation& seen);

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

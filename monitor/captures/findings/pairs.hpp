// Counts the pairs of writers and readers on one topic's name that match, without visiting each pair.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "monitor/captures/wire/roster.hpp"

namespace discobench::captures {

/// Stands for the policy in a refusal that is for the types.
inline constexpr const char* type_policy = "type";

/// An endpoint, over the time in which its peers held it.
struct Party {
  const Endpoint* endpoint = nullptr;
  std::int64_t end_ns = never;
  /// How many unnoticed restarts of a server preceded it. Across one, a pair may never have been introduced.
  std::size_t era = 0;
  // Filled in by `count_pairs`.
  std::uint64_t matches = 0;
  std::uint64_t refusals = 0;
  std::uint64_t unknown = 0;
};

struct Clash {
  std::uint64_t pairs = 0;
  const Endpoint* writer = nullptr;  // Of one of them
  const Endpoint* reader = nullptr;
};

struct Pairs {
  std::map<std::string, Clash> refused;  // By policy
  Clash unknown;
  bool counted = true;  // False if the effort ran out first
};

/// Tells what the libraries did where the announcements leave the types undecided.
using TypeWitness = std::function<rtps::TypeMatch(const Party& writer, const Party& reader)>;

/// Among those that were there at the same time. Each step takes from `effort`, which bounds the time.
Pairs count_pairs(std::vector<Party>& parties, const TypeWitness& witness, std::int64_t& effort);

/// Some seconds' worth.
inline constexpr std::int64_t usual_effort = 200'000'000;

}  // namespace discobench::captures

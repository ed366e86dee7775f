#include "common/rtps/matching.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace discobench::rtps {
namespace {

/// A name may be a pattern, and two patterns never match (DDS 1.4, 2.2.3.13).
bool partitions_match(const std::string& one, const std::string& other) {
  const auto is_pattern = [](const std::string& name) {
    return name.find_first_of("*?") != std::string::npos;
  };
  if (is_pattern(one) == is_pattern(other)) {
    return !is_pattern(one) && one == other;
  }
  return is_pattern(one) ? fnmatch(one.c_str(), other.c_str(), 0) == 0
                         : fnmatch(other.c_str(), one.c_str(), 0) == 0;
}

using Side = const Policies&;

constexpr std::array standard_policies{
    Rule{"reliability", [](Side offered, Side asked) { return asked.reliable && !offered.reliable; }},
    Rule{"durability", [](Side offered, Side asked) { return asked.durability > offered.durability; }},
    Rule{"liveliness",
         [](Side offered, Side asked) {
           return asked.liveliness > offered.liveliness ||
                  asked.liveliness_lease_s < offered.liveliness_lease_s;
         }},
    Rule{"deadline", [](Side offered, Side asked) { return asked.deadline_s < offered.deadline_s; }},
    Rule{"latency budget",
         [](Side offered, Side asked) { return asked.latency_budget_s < offered.latency_budget_s; }},
    Rule{"ownership", [](Side offered, Side asked) { return asked.ownership != offered.ownership; }},
    Rule{"destination order",
         [](Side offered, Side asked) { return asked.destination_order > offered.destination_order; }},
    Rule{"presentation", [](Side offered, Side asked) { return asked.presentation > offered.presentation; }},
    Rule{"data representation",
         [](Side offered, Side asked) { return (asked.representations & offered.representations) == 0; }},
};

}  // namespace

constinit const Rules standard_rules{partitions_match, standard_policies};

const Policies& plain_policies(unsigned kind) {
  // Never destroyed, since a library's threads may still match while their process exits.
  static const auto* const all = [] {
    auto* const kinds = new std::array<Policies, plain_kinds>;
    for (unsigned one = 0; one < plain_kinds; ++one) {
      (*kinds)[one] = {.writer = (one & plain_kind(true, false, false, false)) != 0,
                       .reliable = (one & plain_kind(false, true, false, false)) != 0,
                       .durability = (one & plain_kind(false, false, true, false)) != 0 ? 1U : 0U,
                       .liveliness = (one & plain_kind(false, false, false, true)) != 0 ? 2U : 0U};
    }
    return kinds;
  }();
  return (*all)[kind];
}

Match match(const Policies& one, const Policies& other, const Rules& rules) {
  const Policies& offered = one.writer ? one : other;
  const Policies& asked = one.writer ? other : one;
  if (one.writer == other.writer ||
      std::ranges::find_first_of(offered.partitions, asked.partitions, rules.partitions_meet) ==
          offered.partitions.end()) {
    return {};
  }
  const auto refusal =
      std::ranges::find_if(rules.policies, [&](const Rule& rule) { return rule.refuses(offered, asked); });
  return {true, refusal == rules.policies.end() ? nullptr : refusal->policy};
}

}  // namespace discobench::rtps

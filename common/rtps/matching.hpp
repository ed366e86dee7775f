// Whether two endpoints of one topic match. The planner, the tap, `analyze` and Zenoh's graph all ask here.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace discobench::rtps {

inline constexpr double forever = std::numeric_limits<double>::infinity();

/// Those that decide what matches. Each kind is its number on the wire, where more is stronger.
struct Policies {
  bool writer = false;
  bool reliable = false;
  std::uint32_t durability = 0;
  std::uint32_t liveliness = 0;
  double liveliness_lease_s = forever;
  double deadline_s = forever;
  double latency_budget_s = 0;
  std::uint32_t ownership = 0;
  std::uint32_t destination_order = 0;
  std::uint32_t presentation = 0;
  std::uint32_t representations = 1;  // A bit for each; a writer has one
  std::vector<std::string> partitions{""};

  auto operator<=>(const Policies&) const = default;
};

/// How many sets of policies a plan can state: writer or reader, and three policies that are weak or strong.
inline constexpr unsigned plain_kinds = 16;

/// Numbers those sets, from 0.
constexpr unsigned plain_kind(bool writer, bool reliable, bool durable, bool manual_liveliness) {
  return (writer ? 8U : 0U) | (manual_liveliness ? 4U : 0U) | (reliable ? 2U : 0U) | (durable ? 1U : 0U);
}

const Policies& plain_policies(unsigned kind);

/// One reason for which a library refuses a writer and a reader.
struct Rule {
  const char* policy;  // As users read it
  bool (*refuses)(const Policies& offered, const Policies& asked);
};

/// How a library matches. A vendor that departs from the standard gets a value of its own.
struct Rules {
  bool (*partitions_meet)(const std::string& one, const std::string& other);
  std::span<const Rule> policies;  // The first that refuses a pair is named
};

/// Those of DDS 1.4 (2.2.3) and DDS-XTypes 1.3 (7.6.3.1).
extern const Rules standard_rules;

struct Match {
  bool meet = false;                   // One writes, the other reads, and they share a partition
  const char* incompatible = nullptr;  // If they meet: the policy that keeps them apart

  explicit operator bool() const { return meet && incompatible == nullptr; }
};

/// The endpoints may come in either order.
Match match(const Policies& one, const Policies& other, const Rules& rules = standard_rules);

}  // namespace discobench::rtps

// One participant of a running process, and how far it is from its goal.
#pragma once

#include <optional>
#include <vector>

#include "proto/agent.pb.h"
#include "proto/counters.hpp"

namespace discobench {

class Member {
 public:
  Member(const v1::Participant& described, const v1::Configuration& configuration, Counters& block);

  void aim(const v1::Goal& goal);
  [[nodiscard]] std::uint32_t matches_due() const;
  [[nodiscard]] std::uint32_t nodes_due() const { return nodes_due_; }
  /// Without the stale ones.
  [[nodiscard]] std::uint64_t matches() const { return living_matches(counters); }
  [[nodiscard]] bool is_by_wire() const { return counters.by_wire != 0; }
  [[nodiscard]] bool has_first_goal() const { return goal_ == 0; }
  /// Of its present goal.
  [[nodiscard]] std::uint32_t peers() const { return peers_; }
  /// One of a launcher's may, and is then waited for no longer.
  [[nodiscard]] bool has_left() const { return launched_ && counters.left_ns != 0; }
  /// For a launcher's further participant, which has the goal of its first.
  void share_goal_of(const Member& first);
  /// When it reached its goal: 0 if it had nothing to wait for, and nothing if it is still waiting.
  [[nodiscard]] std::optional<std::uint64_t> reached_ns() const;

  const v1::Participant& participant;
  Counters& counters;

 private:
  bool secure_;
  bool launched_;
  std::uint32_t nodes_due_;
  std::vector<std::uint32_t> due_;  // For each endpoint
  std::uint32_t goal_ = 0;
  std::uint32_t peers_;
  bool waits_;
};

/// From a process's first counters, with no CPU time.
v1::Totals traffic_of(const Counters& counters);
/// The totals at an instant after it completed. `now` must have been read before, and gives the memory.
v1::Totals totals_at(const Counters& counters, std::int64_t at_ns, v1::Totals now);

}  // namespace discobench

// From each agent's reading of its cores to one reading for each machine.
#pragma once

#include <optional>
#include <vector>

#include "manager/verdict/facts.hpp"

namespace discobench {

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

}  // namespace discobench

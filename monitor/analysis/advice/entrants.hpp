// What the runs of `advise` have shown of each cure. It follows from the stored results alone, so that the
// advice can be resumed, and read while it is under way.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "monitor/analysis/forecast.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Times that differ by less than this factor count as equal.
inline constexpr double least_gain = 1.1;

/// One lost datagram makes a library wait for up to this long.
inline constexpr double longest_timer_s = 3;

/// What a cure cuts beyond what the system as it is does. The gravest last.
enum class Cuts : std::uint8_t { nothing, topics_of_ros, own_topics };

/// One size of one cure.
struct Rung {
  const v1::Point* point = nullptr;
  double delay_s = 0;  // How much later than in the system as it is the cure switches the last robot on
  std::vector<double> times_s;  // With that delay. Ascending, and infinite for an incomplete run
  std::vector<double> network_bytes;
  std::string cause;           // Of an incomplete run
  bool was_cut_short = false;  // Each of those still made progress, or had less than the campaign's timeout

  [[nodiscard]] bool stalled() const;
  /// The median, and where that may lie.
  [[nodiscard]] Estimate time() const;
};

struct Entrant {
  const v1::Advice::Cure* cure = nullptr;
  Cuts cuts = Cuts::nothing;
  std::map<std::uint32_t, Rung> rungs;  // By size: those that have a finding
  std::string skipped;                  // Why a larger size gave none

  /// Null if it has none there.
  [[nodiscard]] const Rung* at(std::uint32_t size) const;
  /// A larger system is no faster, so this is the least that it can take at any size from its largest on.
  [[nodiscard]] double bound_s() const;
  /// Where the load, and no timer, has begun to set its time: that bound at this size, with half of its last
  /// growth.
  [[nodiscard]] double hope_s(std::uint32_t size) const;
};

/// Those that are not left out. The first is the system as it is.
std::vector<Entrant> entrants_of(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

inline std::uint32_t target_of(const v1::Advice& advice) {
  return *advice.sizes().rbegin();
}

/// The median of the times, and a range that holds the true one nine times in ten. That takes five runs, so
/// the range of fewer is widened. It has no end if one is infinite.
Estimate interval_of(std::span<const double> ascending_s);

/// The fastest at that size of those that never stall there and cut no more; null if there is none.
const Entrant* leader_among(std::span<const Entrant> entrants, std::uint32_t size, Cuts most);

}  // namespace discobench

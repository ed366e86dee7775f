// Which point is compared with which, and what else differs between them.
#pragma once

#include <string>
#include <vector>
#include "monitor/results/series.hpp"
#include "monitor/results/warnings.hpp"

namespace discobench {

/// One side of a comparison. It refers to a campaign and to runs that must outlive it.
struct Side {
  struct Member {
    const v1::Point* point = nullptr;
    std::vector<const v1::Run*> runs;  // Those that gave a finding: complete or incomplete
  };

  /// Has every point, apart from the sizes that a search never tried.
  Side(const v1::Campaign& record, const std::vector<v1::Run>& runs);

  const v1::Campaign* campaign;
  std::vector<Member> members;
};

struct Pair {
  const Side::Member* base;
  const Side::Member* next;
};

struct Pairing {
  std::vector<const Field*> keys;  // Those on which points were paired
  std::vector<Pair> pairs;
  Notices warnings;

  /// The pair's values of `keys`, of which some may apply to one of its points only.
  [[nodiscard]] v1::Settings shared(const Pair& pair) const;
};

/// `by` is the key that tells the sides apart within one campaign, or null for two campaigns.
Pairing pair_points(const Side& base, const Side& next, const Field* by);

}  // namespace discobench

// The order of a campaign's runs, and how long the rest of them will take.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "common/units.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Each run's id, point and repetition. Every point has its first repetition before any has its second,
/// and each round has its own order, drawn from `seed`, so that drift on a host favours no point.
/// Only a series with `stop_after` goes from its smallest size to its largest.
std::vector<v1::Run> make_schedule(const v1::Campaign& campaign);

class Forecast {
 public:
  explicit Forecast(const v1::Campaign& campaign) : campaign_(campaign) {}

  void learn(const v1::Run& run);
  /// Nothing until a run has finished. `pending` has the number of runs to come, by point.
  [[nodiscard]] std::optional<Seconds> remaining(const std::map<std::uint32_t, unsigned>& pending) const;

 private:
  struct Mean {
    double sum = 0;
    double count = 0;
    [[nodiscard]] double value() const { return sum / count; }
  };

  [[nodiscard]] double guess(const v1::Settings& settings) const;

  const v1::Campaign& campaign_;
  std::map<std::uint32_t, Mean> by_point_;
  std::map<std::uint32_t, Mean> by_size_;
};

}  // namespace discobench

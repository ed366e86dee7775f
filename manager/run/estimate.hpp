// How long runs will take in real time, and how much memory: first from their sizes, and then from the runs
// so far.
#pragma once

#include <map>
#include <string>

#include "common/units.hpp"
#include "manager/points/setup.hpp"

namespace discobench {

/// What one run of a point should take, before any has been seen.
struct Demand {
  std::string series;
  double size = 0;
  double waits_s = 0;  // What its keys make it wait for
  double work_s = 0;   // The rest, which depends on the machines and the library
  double most_work_s = infinity;
  double memory_bytes = 0;
  double processes = 0;
};

Demand demand_of(const ResolvedCampaign& campaign, const v1::Point& point, const std::string& series);

class Estimator {
 public:
  void learn(const Demand& demand, const v1::Run& run);
  [[nodiscard]] double seconds(const Demand& demand) const;
  /// Of all hosts together.
  [[nodiscard]] double memory_bytes(const Demand& demand) const;

 private:
  struct Sums {
    double seen = 0;
    double expected = 0;

    [[nodiscard]] double ratio() const { return expected > 0 ? seen / expected : 1; }
  };

  std::map<std::string, std::map<double, Sums>> work_;  // By series and size
  Sums all_work_;
  std::map<std::string, Sums> memory_;
};

/// The same for a campaign's points, by their ids. The campaign must outlive it.
class Outlook {
 public:
  explicit Outlook(const ResolvedCampaign& campaign);

  void learn(const v1::Run& run) { estimator_.learn(demand_at(run.point()), run); }
  /// `pending` has the number of runs to come, by point.
  [[nodiscard]] Seconds remaining(const std::map<std::uint32_t, unsigned>& pending) const;
  /// Of the largest of those.
  [[nodiscard]] double memory_bytes(const std::map<std::uint32_t, unsigned>& pending) const;

 private:
  [[nodiscard]] Demand demand_at(std::uint32_t point) const;

  const ResolvedCampaign& campaign_;
  std::map<std::uint32_t, std::string> series_;
  Estimator estimator_;
};

}  // namespace discobench

// The keys `topology`, `robots`, `robot_topics` and `ros_endpoints`.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "manager/campaign/campaign.hpp"
#include "manager/plan/workload.hpp"
#include "manager/security/level.hpp"

namespace discobench {

struct TopologyFile {
  std::string text;
  Topology topology;
  bool has_manual_liveliness = false;
};

/// Reads each of a campaign's topology files once.
class Fleets {
 public:
  /// Fills in the keys that follow from the point's topology, `participants` among them, and gives that
  /// topology, or null if it has none. Throws bad input for keys that do not go together.
  std::shared_ptr<const TopologyFile> complete(PointRequest& request);
  /// The same topology, with what `system_default` stands for on the point's middleware.
  std::shared_ptr<const TopologyFile> specialise(const TopologyFile& file, const v1::Resolution& resolution);
  /// Throws bad input if the point cannot be planned, and gives the endpoints of its largest domain. It plans
  /// two robots at most, since a search has thousands of points.
  std::uint64_t check(const v1::Settings& settings, const TopologyFile& file, const SecurityLevel& security);

 private:
  /// Of points that differ only in their size.
  struct Checked {
    std::uint64_t endpoints_per_robot = 0;
    std::array<bool, 2> matches{};     // Of one robot in a domain, and of more
    std::uint32_t robots_covered = 0;  // By the governance file
  };

  std::map<std::tuple<const TopologyFile*, const SecurityLevel*, v1::RobotTopics, bool>, Checked> checked_;
  std::map<std::string, std::shared_ptr<const TopologyFile>> files_;
  std::map<std::pair<const TopologyFile*, std::string>, std::shared_ptr<const TopologyFile>> specialised_;
};

}  // namespace discobench

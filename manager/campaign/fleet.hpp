// The keys `topology`, `robots`, `robot_topics` and `ros_endpoints`.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "manager/campaign/campaign.hpp"
#include "manager/plan/topology.hpp"

namespace discobench {

struct TopologyFile {
  std::string text;
  Topology topology;
};

/// Reads each of a campaign's topology files once.
class Fleets {
 public:
  /// Fills in the keys that follow from the point's topology, `participants` among them, and gives that
  /// topology, or null if it has none. Throws bad input for keys that do not go together.
  std::shared_ptr<const TopologyFile> complete(PointRequest& request);

 private:
  std::map<std::string, std::shared_ptr<const TopologyFile>> files_;
};

}  // namespace discobench

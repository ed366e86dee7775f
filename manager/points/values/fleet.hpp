// The keys `topology`, `robots`, and those that go with them.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "manager/campaign/request.hpp"
#include "manager/plan/population.hpp"
#include "manager/plan/workload.hpp"
#include "manager/points/values/libraries.hpp"

namespace discobench {

struct TopologyFile {
  std::string text;
  Topology topology;
  std::string path;
  bool names_processes = false;
  bool has_ros_endpoints = false;  // As one from a capture does
};

/// What the participants of one group run.
struct GroupSetup {
  std::shared_ptr<const Resolved> resolved;
  std::shared_ptr<const TopologyFile> fleet;  // Null without a `topology`
};

Topologies topologies_of(const std::vector<GroupSetup>& groups);

/// Reads each of a campaign's topology files once.
class Fleets {
 public:
  /// Of the point and of each group, which the size of the lab depends on.
  void count_computers(PointRequest& point);
  /// Fills in the keys that follow from the point's topology, `participants` among them, and gives that
  /// topology, or null if it has none. Throws bad input if it cannot be read, and BadKey for too many robots.
  /// For a group, `campaign` is the point that it is part of.
  std::shared_ptr<const TopologyFile> complete(PointRequest& request, const PointRequest* campaign);
  /// The same topology, with what `system_default` stands for on the point's middleware.
  std::shared_ptr<const TopologyFile> specialise(const TopologyFile& file, const v1::Resolution& resolution);
  /// Throws BadKey if the point cannot be planned, and gives the topologies' endpoints in its largest
  /// domain. It plans two robots at most, since a search has thousands of points.
  std::uint64_t check(const v1::Settings& settings, const std::vector<GroupSetup>& groups,
                      const SecurityLevel& security);

 private:
  /// Of robots that differ only in their number.
  struct Checked {
    std::uint64_t endpoints_per_robot = 0;
    std::uint32_t robots_covered = 0;  // By the governance file
  };

  std::shared_ptr<const TopologyFile> file_of(const PointRequest& request);

  std::map<std::string, Checked> checked_;
  std::set<std::string> planned_;
  std::map<std::string, std::shared_ptr<const TopologyFile>> files_;
  std::map<std::pair<const TopologyFile*, std::string>, std::shared_ptr<const TopologyFile>> specialised_;
};

}  // namespace discobench

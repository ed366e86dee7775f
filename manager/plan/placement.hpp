// Which participants share a process, and which processes a host.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "manager/plan/plan.hpp"

namespace discobench {

/// Packs a domain's members into processes, which it adds to the plan, and gives those their hosts.
class Placer {
 public:
  explicit Placer(const v1::Settings& settings) : settings_(settings), surplus_(all_hosts(settings)) {}
  /// The domain's members are the plan's last ones, from `first` on.
  void place(Plan& plan, std::size_t first);

 private:
  using Process = std::span<PlannedParticipant>;
  void spread(std::span<Process> processes, HostRange hosts);

  const v1::Settings& settings_;
  std::vector<int> surplus_;                    // Of writers over readers, on each host
  std::map<std::uint32_t, std::size_t> turns_;  // How many have been placed on a range of hosts, by its first
  std::map<std::uint32_t, std::size_t> robots_;  // Likewise
};

/// The most participants of one domain that any host of the group gets. With several groups on the same
/// hosts, it may be a few too many.
std::uint32_t most_on_a_host(const v1::Settings& settings, std::uint32_t group);

}  // namespace discobench

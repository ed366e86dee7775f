// From a point's settings to its participants, processes and phases. All of it is pure.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>
#include "common/schema/groups.hpp"
#include "common/schema/steps.hpp"
#include "common/units.hpp"
#include "manager/plan/ports.hpp"
#include "manager/plan/workload.hpp"
#include "proto/agent.pb.h"

namespace discobench {

/// Empty if it has none for that transport.
const std::string& address_of(const v1::Host& host, v1::Transport transport);

/// What can be said of a discovery test's plan without making it. Throws bad input if it cannot be planned.
Layout lay_out(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains);

/// One step of a run, with the processes that it is about, by their places in Plan::processes.
struct PlannedStep {
  Cycle cycle;
  std::vector<std::uint32_t> victims;
  std::vector<std::uint32_t> newcomers;  // Those that join, or a successor for each victim
  std::uint32_t phase = 0;
};

struct Plan {
  std::uint32_t hosts = 0;  // It uses the lab's first ones
  std::vector<v1::Domain> domains;
  std::vector<PlannedParticipant> participants;  // By index; servers and then successors come last
  std::vector<std::vector<std::uint32_t>>
      processes;  // The participants of each, which share a host and a group
  std::vector<v1::Phase> phases;
  std::vector<PlannedStep> steps;
  std::uint64_t matches = 0;            // Each pair counts at its writer and at its reader
  bool has_incompatible_pairs = false;  // That are not meant to match
};

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains, const Topologies& topologies = {});

/// A plan without endpoints and phases, which is quick to make. Throws bad input for a step or a probe that
/// the point cannot have.
Plan sketch_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
                 const std::vector<std::uint32_t>& allowed_domains);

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

// For a plan that has its participants and processes, in this order.

/// Chooses the probe's ends and each step's victims, and adds their successors. Throws bad input.
void cast_scenario(Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts);
void add_phases(Plan& plan, const v1::Settings& settings);
void add_step_phases(Plan& plan, const v1::Settings& settings);

/// "host3", "participants 4 and 9 on host2": what a step's target turned out to be.
std::string describe_victims(const Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts,
                             const PlannedStep& step);

/// Each host's processes, and the phases with what they ask of that host, on top of `common`, which has a
/// program for each group.
std::vector<v1::HostPlan> share_out(const Plan& plan, const v1::HostPlan& common);

// The plan of a latency or throughput test: a sender, a receiver, and a topic each way.

/// The part that decides the QoS, which many points share.
v1::Exchange exchange_qos(const v1::Settings& settings);
v1::Exchange exchange_of(const v1::Settings& settings);

Plan make_exchange_plan(const v1::Settings& settings, std::span<const v1::Host> hosts, const Layout& layout);

/// Of the sender and of the receiver.
std::array<std::uint64_t, 2> exchange_memory(const v1::Settings& settings);

/// Throws bad input if the point does not fit in the hosts' memory.
void check_exchange_limits(const v1::Settings& settings, std::span<const v1::Host> hosts);

}  // namespace discobench

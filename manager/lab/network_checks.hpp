// The checks that ask the agents: their clocks, and what passes between their hosts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "manager/lab/checks.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

/// For each agent, how far off the manager's estimate of its clock may be.
std::vector<double> clock_errors_s(const Lab& lab, Clock::duration host_timeout);

/// Whether every host has an address of this kind.
bool all_have_address(Hosts hosts, bool ipv6);

/// `hosts` are those of the lab's first agents. They probe each other for this long.
ProbeAnswers probe_hosts(const Lab& lab, Hosts hosts, bool ipv6, std::uint32_t domain, Seconds duration);

/// What the runs of some points need of the network.
struct NetworkNeeds {
  std::size_t hosts = 0;
  std::size_t multicast_hosts = 0;  // The first ones, too
  bool ipv6 = false;
  std::uint32_t domain = 0;  // Whose ports the probes use

  void add(const v1::Settings& settings);
};

struct NetworkReport {
  ProbeAnswers probes;
  Problems unmet;  // Of the needs
};

/// Takes a moment if all is well, and otherwise long enough to be sure that it is not.
NetworkReport check_network(const Lab& lab, Hosts hosts, const NetworkNeeds& needs);

}  // namespace discobench

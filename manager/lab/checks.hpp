// What can be wrong with a lab, and how to mend it. `doctor` makes all the checks, and `run` some.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>
#include "manager/lab/lab.hpp"
#include "proto/lab.pb.h"
#include "proto/results.pb.h"

namespace discobench {

struct Problem {
  bool fatal = false;  // No campaign that depends on it can give a finding
  std::string text;    // Names the hosts
  std::string fix;
};
using Problems = std::vector<Problem>;
using Hosts = std::span<const v1::Host>;
/// One answer for each of the hosts.
using ProbeAnswers = std::vector<v1::SurveyAnswer>;

Problems check_versions(Hosts hosts, const std::string& manager_version);
Problems check_libraries(Hosts hosts);
Problems check_addresses(Hosts hosts);
Problems check_machines(Hosts hosts);
Problems check_clocks(Hosts hosts, const std::vector<double>& errors_s);
Problems check_unicast(Hosts hosts, const ProbeAnswers& probes);
Problems check_multicast(Hosts hosts, const ProbeAnswers& probes);
Problems check_buffers(Hosts hosts);
Problems check_resources(Hosts hosts);
Problems check_quotas(Hosts hosts);
Problems check_load(Hosts hosts, const ProbeAnswers& probes);
Problems check_foreigners(const std::map<std::uint32_t, std::string>& occupied, std::uint32_t domain);

/// What these hosts heard, in words, for each domain that is in use.
std::map<std::uint32_t, std::string> evidence_of_use(const std::vector<std::string>& hosts,
                                                     const std::vector<v1::ListenAnswer>& heard);

/// "a, b, c and 9 more".
std::string list_of(const std::vector<std::string>& names);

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

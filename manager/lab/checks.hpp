// What can be wrong with a lab, and how to mend it. `doctor` makes all the checks, and `run` some.
#pragma once

#include <span>
#include <string>
#include <vector>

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
Problems check_foreigners(Hosts hosts, const ProbeAnswers& probes, std::uint32_t domain);

/// "a, b, c and 9 more".
std::string list_of(const std::vector<std::string>& names);

}  // namespace discobench

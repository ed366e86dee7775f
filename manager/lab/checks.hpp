// What can be wrong with a lab, and how to mend it. `doctor` makes all the checks, and `run` some.
#pragma once

#include <map>
#include <optional>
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
  std::optional<v1::Notice> notice;  // Of one that `run` stores as a warning
};
using Problems = std::vector<Problem>;

/// Those that have a notice, each once and with its fix.
std::vector<v1::Notice> as_warnings(const Problems& problems);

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

}  // namespace discobench

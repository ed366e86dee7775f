#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/units.hpp"
#include "manager/lab/agent_client.hpp"

namespace discobench {

struct LabOptions {
  std::string lab;  // --lab; empty for the default
  std::vector<std::string> testapps;
  std::vector<std::string> testapp_variables;
  std::string log_level = "info";
  bool dry_run = false;  // Nothing will be run, so the hosts are needed only to describe themselves
  /// How long an agent may be silent before it counts as lost. Agents beat twice a second, but on a
  /// saturated host they wait for a CPU like everything else.
  Clock::duration host_timeout = std::chrono::seconds(30);
};

/// Hosts with a running agent each. Destroying it stops the agents that it started.
class Lab {
 public:
  virtual ~Lab() = default;

  /// The quick checks before a campaign. Throws for what rules it out, and gives warnings for the rest.
  virtual std::vector<std::string> check(const v1::Campaign& campaign);
  /// After an invalid run: brings back every agent that does not answer, or throws, naming its host.
  virtual void recover();

  /// As exports name it: "local:7", "loopback".
  std::string label;
  std::vector<AgentClient> agents;
  /// What a reader of the results must know about this lab.
  std::vector<std::string> warnings;
};

/// Throws bad input for options that make no sense, before anything is started.
std::unique_ptr<Lab> open_lab(const LabOptions& options);

std::vector<v1::Host> describe_hosts(const Lab& lab);

}  // namespace discobench

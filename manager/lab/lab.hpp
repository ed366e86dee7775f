#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/units.hpp"
#include "manager/lab/agent_client.hpp"

namespace discobench {

struct LabOptions {
  std::string lab;          // --lab; empty for the default
  std::string limit;        // Which of an inventory's hosts
  std::string credentials;  // The folder of lasting credentials, which means standing agents
  std::string ssh_config;
  std::string interface;  // For DDS traffic, where the inventory names none
  bool copy_programs = false;
  std::vector<std::string> testapps;
  std::vector<std::string> testapp_variables;
  std::string log_level = "info";
  bool dry_run = false;     // Nothing will be run, so the hosts are needed only to describe themselves
  bool keep_going = false;  // A host that cannot be had goes to Lab::absent. Never for a campaign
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
  /// After an incomplete run: what the point needs of the network and does not get; empty if all is well.
  [[nodiscard]] virtual std::string network_fault(const v1::Settings& /*settings*/) const { return {}; }
  /// After an invalid run: brings back every agent that does not answer, or throws, naming its host.
  virtual void recover() = 0;

  /// As exports name it: "local:7", "loopback", "ssh:12", "agents:12", "slurm:40".
  std::string label;
  std::vector<AgentClient> agents;
  /// What a reader of the results must know about this lab.
  std::vector<std::string> warnings;
  /// Why each of the hosts that are not among `agents` is not.
  std::vector<Error> absent;
};

std::vector<v1::Host> describe_hosts(const Lab& lab);

/// The places of the agents that do not answer, after a run that the lab failed.
std::vector<std::size_t> silent_agents(const Lab& lab, Clock::duration host_timeout);

}  // namespace discobench

// A lab of any kind.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>
#include "common/error.hpp"
#include "common/units.hpp"
#include "manager/lab/agent_client.hpp"
#include "manager/lab/network/local_names.hpp"
#include "proto/model.pb.h"

namespace discobench {

struct LabOptions {
  std::string lab;          // --lab; empty for the default
  std::string limit;        // Which of an inventory's hosts
  std::string credentials;  // The folder of lasting credentials, which means standing agents
  std::string ssh_config;
  std::string interface;  // For DDS traffic, where the inventory names none
  bool copy_programs = false;
  std::string bundles;  // Their folder, if it is none of the usual ones
  std::string cluster_namespace;
  std::string image;
  bool captures = false;
  std::vector<std::string> testapps;
  std::vector<std::string> apps;
  std::vector<std::string> testapp_variables;
  std::string log_level = "info";
  bool dry_run = false;     // Nothing will be run, so the hosts are needed only to describe themselves
  bool keep_going = false;  // A host that cannot be had goes to Lab::absent. Never for a campaign
  bool real_parts = false;  // Each host of a local lab gets one core of its own, and the kernel's queue
  /// How long an agent may be silent before it counts as lost. Agents beat twice a second, but on a
  /// saturated host they wait for a CPU like everything else.
  Clock::duration host_timeout = std::chrono::seconds(30);
  std::optional<Clock::duration> listen_for;  // For other programs' participants
};

/// Longer than the period at which Fast DDS and Cyclone DDS announce a participant by default.
inline constexpr Clock::duration usual_listening = std::chrono::seconds(10);

/// The lab could not do what a run asked of it, which makes that run invalid.
class LabFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Hosts with a running agent each. Destroying it stops the agents that it started.
class Lab {
 public:
  virtual ~Lab() = default;

  /// The quick checks before a campaign. Throws for what rules it out, and gives warnings for the rest.
  virtual std::vector<v1::Notice> check(const v1::Campaign& campaign);
  /// After an incomplete run: what the point needs of the network and does not get; empty if all is well.
  [[nodiscard]] virtual std::string network_fault(const v1::Settings& /*settings*/) const { return {}; }
  /// After an invalid run: brings back every agent that does not answer, or throws, naming its host.
  /// It tells `tell` of each beforehand.
  virtual void recover(const std::function<void(std::size_t)>& tell) = 0;
  /// Gives the campaign's hosts the addresses that they have now. A pod that was replaced has a new one.
  virtual void update_addresses(std::vector<v1::Host>& /*hosts*/) const {}
  /// Whether it carries the hosts' frames and shares out their cores itself, as only the local lab does.
  [[nodiscard]] virtual bool carries_frames() const { return false; }
  /// Of a lab that does. Throws a LabFailure.
  virtual v1::LabAnswer ask(const v1::LabRequest& /*request*/) { return {}; }

  /// Listens, and gives the domains that other programs use, each with the evidence.
  [[nodiscard]] std::map<std::uint32_t, std::string> occupied_domains() const;
  /// Listens, and throws if other programs use one of `domains`.
  void require_quiet() const;

  /// How long it takes to hear other programs. Nothing in the local lab, which none can reach.
  std::optional<Clock::duration> listening;
  /// Those whose ids or ports the campaign uses.
  std::set<std::uint32_t> domains;
  /// As exports name it: "local:7", "loopback", "ssh:12", "agents:12", "slurm:40", "kubernetes:7".
  std::string label;
  std::vector<AgentClient> agents;
  /// In a dry run of a large local lab: how many further hosts it would have, which are like the first.
  unsigned hosts_not_started = 0;
  /// What a reader of the results must know about this lab.
  std::vector<v1::Notice> warnings;
  /// Why each of the hosts that are not among `agents` is not.
  std::vector<Error> absent;
};

std::vector<v1::Host> describe_hosts(const Lab& lab);

/// The places of the agents that do not answer, after a run that the lab failed.
std::vector<std::size_t> silent_agents(const Lab& lab, Clock::duration host_timeout);

/// Calls `work` with each index below `count`, on up to `width` threads. Once all have ended, it throws
/// what the lowest index threw.
inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work,
                        std::size_t width = SIZE_MAX) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(count, width)) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) {
        try {
          work(index);
        } catch (...) {
          errors[index] = std::current_exception();
        }
      }
    }));
  }
  workers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) {
      std::rethrow_exception(error);
    }
  }
}

}  // namespace discobench

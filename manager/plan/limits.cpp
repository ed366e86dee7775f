#include "manager/plan/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/error.hpp"
#include "common/program/process.hpp"
#include "common/schema/keys.hpp"
#include "common/units.hpp"
#include "manager/plan/crowd.hpp"
#include "manager/plan/exchange_plan.hpp"
#include "manager/plan/plan.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

constexpr std::uint64_t harmless_crowd = 100;

std::map<std::string, std::uint64_t> hosts_by_machine(std::span<const v1::Host> hosts) {
  std::map<std::string, std::uint64_t> sharing;
  for (const v1::Host& host : hosts) {
    ++sharing[host.machine()];
  }
  return sharing;
}

}  // namespace

std::uint64_t processes_on(std::uint64_t count, const v1::Settings& settings) {
  const std::uint64_t servers = std::uint64_t{servers_in_domain(settings)} * settings.domains();
  const std::uint64_t all = planned_participants(settings) + all_joiners(settings) + servers;
  const std::uint64_t hosts = std::min<std::uint64_t>(count, settings.hosts());
  std::uint64_t most = ((all * hosts) + settings.hosts() - 1) / settings.hosts();
  for (const v1::Settings& group : settings.groups()) {
    const std::uint64_t own = group.has_hosts() ? group.hosts() : settings.hosts();
    most += ((planned_participants(group) * std::min(count, own)) + own - 1) / own;
  }
  return most;
}

std::uint64_t estimated_memory(const v1::Settings& settings, const v1::Resolution::Footprint& footprint) {
  if (is_exchange(settings.test())) {
    const auto [sender, receiver] = exchange_memory(settings);
    return (sender + receiver) / (settings.transport() == v1::TRANSPORT_INTRAPROCESS ? 1 : 2);
  }
  std::uint64_t peers = all_in_largest_domain(settings);
  std::uint64_t endpoints = endpoints_in_largest_domain(settings) + participants_in_groups(settings);
  if (mechanism_of(settings.discovery()) == v1::DISCOVERY_SERVER && settings.client() != v1::CLIENT_SUPER) {
    // A client learns only of its own topics.
    const std::uint64_t per_topic = endpoints / topics_in_largest_domain(settings);
    endpoints = std::min(endpoints, ((endpoints / peers) + 1) * per_topic);
    peers = std::min(peers, endpoints);
  }
  return footprint.memory_bytes() + (peers * footprint.memory_bytes_per_peer()) +
         (endpoints * footprint.memory_bytes_per_endpoint());
}

void check_limits(const v1::Settings& settings, const v1::Resolution::Footprint& footprint,
                  std::span<const v1::Host> hosts) {
  if (is_exchange(settings.test())) {
    check_exchange_limits(settings, hosts);
    return;
  }
  constexpr std::uint64_t agent_descriptors = 64;
  hosts = hosts.first(all_hosts(settings));
  const std::map<std::string, std::uint64_t> sharing = hosts_by_machine(hosts);
  const Crowd crowd = largest_crowd(settings);
  for (const v1::Host& host : hosts) {
    // Successors are loaded from the start, and may all be on one host.
    const std::uint64_t here = processes_on(sharing.at(host.machine()), settings) + settings.successors();
    const auto refusal = [&](const std::string& need, const std::string& remedy) {
      return BadKey(crowd.key,
                    fmt::format("{} would put {}{} on the machine of {}, which {}", crowd.count, here,
                                crowd.of_robots ? " participants" : "", host.name(), need),
                    fmt::format("use fewer {} or more machines{}", crowd.noun(), remedy));
    };
    if (const std::uint64_t memory = here * estimated_memory(settings, footprint);
        memory > host.memory_available_bytes()) {
      throw refusal(fmt::format("need about {} of memory, and it has {} available",
                                format_bytes(static_cast<double>(memory)),
                                format_bytes(static_cast<double>(host.memory_available_bytes()))),
                    "");
    }
    if (const std::uint64_t threads = here * footprint.threads(); threads > host.threads_available()) {
      throw refusal(
          fmt::format("need {} threads, and its limits allow {} more", threads, host.threads_available()),
          ", or raise `ulimit -Hu`, kernel.pid_max, kernel.threads-max or the control group's pids.max");
    }
    if (const std::uint64_t descriptors =
            (2 * (processes_on(1, settings) + settings.successors())) + agent_descriptors;
        descriptors > host.descriptor_limit()) {
      throw refusal(fmt::format("need {} descriptors in each agent, and its limit is {}", descriptors,
                                host.descriptor_limit()),
                    ", or raise `ulimit -Hn`");
    }
  }
}

bool is_crowded(const v1::Settings& settings, std::span<const v1::Host> hosts) {
  return std::ranges::any_of(hosts_by_machine(hosts.first(all_hosts(settings))), [&](const auto& machine) {
    return processes_on(machine.second, settings) > harmless_crowd;
  });
}

std::vector<std::uint32_t> niceness_of(const Plan& plan, std::span<const v1::Host> hosts,
                                       bool yield_to_links) {
  // In ordinary processes. With any less, other programs would hold the crowd up.
  const double wanted_weight = yield_to_links ? 1 : 20;
  constexpr double weight_of_a_step = 1.25;  // In Linux's scheduler
  std::map<std::string, double> crowds;
  for (const std::vector<std::uint32_t>& process : plan.processes) {
    const PlannedParticipant& first = plan.participants[process.front()];
    crowds[hosts[first.host].machine()] += first.participant.has_successor_of() ? 0 : 1;
  }
  std::vector<std::uint32_t> niceness;
  for (const v1::Host& host : hosts.first(plan.hosts)) {
    const double crowd = crowds[host.machine()];
    const double steps = crowd > harmless_crowd || yield_to_links
                             ? std::log(crowd / wanted_weight) / std::log(weight_of_a_step)
                             : 0;
    niceness.push_back(std::min(max_niceness, static_cast<std::uint32_t>(steps)));
  }
  return niceness;
}

}  // namespace discobench

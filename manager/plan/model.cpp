#include "manager/plan/model.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/error.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "common/units.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/workload.hpp"

namespace discobench {
namespace {

/// The CPU time that one thread gets in each period. The kernel hands quotas out in slices of 5 ms.
constexpr double thread_quota_s = 0.005;
// The kernel's limits.
constexpr double least_quota_s = 0.001;
constexpr double longest_period_s = 1;
/// Leaves a sixth of the machine to the agents, the links and the kernel.
constexpr double headroom = 1.2;
constexpr double growth = 1.5;

/// What one thread can use, in this machine's cores on the modelled clock.
double thread_speed(const v1::Settings& settings) {
  return std::min(1.0, settings.host_cores()) * settings.core_speed();
}

using KindsOfHost = std::vector<std::pair<HostRange, v1::Settings>>;

/// Those of the campaign's hosts, and of each group that has its own.
KindsOfHost kinds_of_host(const v1::Settings& settings) {
  KindsOfHost kinds;
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    if (const HostRange hosts = hosts_of_group(settings, group); group == 0 || hosts.first > 0) {
      kinds.emplace_back(hosts, settings_of_group(settings, group));
    }
  }
  return kinds;
}

double first_slowdown(const v1::Settings& settings, const v1::Host& machine) {
  const double needed = headroom * slowdown_at_full_load(settings, machine);
  double factor = std::max(1.0, std::ceil((10 * needed) - 1e-6) / 10);
  for (const auto& [hosts, own] : kinds_of_host(settings)) {
    factor = std::max(factor, own.core_speed());
  }
  return factor;
}

v1::LabModel::Cpus cpus_of(const v1::Settings& settings) {
  const Slowdown slowdown = slowdown_of(settings);
  v1::LabModel::Cpus cpus;
  cpus.set_period_s(slowdown.real_seconds(model_period(settings)).count());
  cpus.set_host_cores(slowdown.real_rate(settings.host_cores() * settings.core_speed()));
  cpus.set_thread_cores(slowdown.real_rate(thread_speed(settings)));
  return cpus;
}

}  // namespace

// A participant keeps about one thread busy, so a host with few of them leaves cores idle. One that holds
// several nodes has so many endpoints that it sends on one thread while it receives on another.
double slowdown_at_full_load(const v1::Settings& settings, const v1::Host& machine) {
  const double cores = machine.has_cpu_quota_cores() ? machine.cpu_quota_cores() : machine.cores();
  double busy = 0;
  for (const auto& [hosts, own] : kinds_of_host(settings)) {
    const HostRange for_servers = hosts_of_servers(settings);
    double threads = hosts.first == 0 ? all_joiners(settings) : 0;
    threads += for_servers == hosts || settings.server_on_each_host()
                   ? servers_in_domain(settings) * settings.domains()
                   : 0;
    for (std::uint32_t group = 0; group < group_count(settings); ++group) {
      const v1::Settings member = settings_of_group(settings, group);
      const double of_participant = member.composition() > v1::COMPOSITION_NODE ? 2 : 1;
      const double each = is_launcher(member) ? own.host_cores() : of_participant;
      threads += hosts_of_group(settings, group) == hosts ? each * planned_participants(member) : 0;
    }
    busy += std::min(own.host_cores() * hosts.count, threads) * own.core_speed();
  }
  return busy / cores;
}

double choose_slowdown(const v1::Settings& settings, const v1::Host& machine,
                       std::span<const v1::Run> earlier) {
  if (settings.slowdown() > 0) {
    return settings.slowdown();
  }
  double factor = first_slowdown(settings, machine);
  for (const v1::Run& run : earlier) {
    factor = std::max(factor, run.fell_behind() ? std::ceil(growth * run.slowdown()) : run.slowdown());
  }
  return earlier.empty() ? factor : std::min(factor, largest_slowdown(settings));
}

double largest_slowdown(const v1::Settings& settings) {
  double slowest = infinity;
  for (const auto& [hosts, own] : kinds_of_host(settings)) {
    slowest = std::min(slowest, thread_speed(own));
  }
  return std::floor(slowest * longest_period_s / least_quota_s);
}

ModelledTime model_period(const v1::Settings& settings) {
  return std::min(ModelledTime(thread_quota_s / thread_speed(settings)),
                  slowdown_of(settings).modelled(Seconds(longest_period_s)));
}

v1::LabModel model_of(const v1::Settings& settings) {
  v1::LabModel model;
  model.set_hosts(all_hosts(settings));
  for (const auto& [hosts, own] : is_modelled(settings) ? kinds_of_host(settings) : KindsOfHost()) {
    if (hosts.first == 0) {
      *model.mutable_cpus() = cpus_of(own);
    }
    for (std::uint32_t host = hosts.first; hosts.first > 0 && host < hosts.first + hosts.count; ++host) {
      (*model.mutable_own_cpus())[host] = cpus_of(own);
    }
  }
  return model;
}

}  // namespace discobench

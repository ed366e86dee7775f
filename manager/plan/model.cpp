#include "manager/plan/model.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/error.hpp"
#include "common/schema/clock.hpp"
#include "common/units.hpp"
#include "manager/plan/limits.hpp"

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

/// Those of the campaign's hosts, and of each group that has its own.
std::vector<std::pair<HostRange, v1::Settings>> kinds_of_host(const v1::Settings& settings) {
  std::vector<std::pair<HostRange, v1::Settings>> kinds;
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
  const double factor = slowdown_of(settings);
  v1::LabModel::Cpus cpus;
  cpus.set_period_s(model_period_s(settings) * factor);
  cpus.set_host_cores(settings.host_cores() * settings.core_speed() / factor);
  cpus.set_thread_cores(thread_speed(settings) / factor);
  return cpus;
}

v1::LabModel::Links links_of(const v1::Settings& settings) {
  const double factor = slowdown_of(settings);
  const double multicast = settings.has_multicast_rate() ? settings.multicast_rate() : settings.link_rate();
  v1::LabModel::Links links;
  links.set_bits_per_s(settings.link_rate() * 1e6 / factor);
  links.set_multicast_bits_per_s(multicast * 1e6 / factor);
  links.set_delay_s(settings.link_delay() * factor);
  links.set_jitter_s(settings.link_jitter() * factor);
  links.set_shared(settings.medium() == v1::MEDIUM_SHARED);
  links.set_multicast_loss(settings.multicast_loss() / 100);
  return links;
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
      const double each = member.composition() > v1::COMPOSITION_NODE ? 2 : 1;
      threads += hosts_of_group(settings, group) == hosts ? each * member.participants() : 0;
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

double model_period_s(const v1::Settings& settings) {
  return std::min(thread_quota_s / thread_speed(settings), longest_period_s / slowdown_of(settings));
}

v1::LabModel model_of(const v1::Settings& settings, std::uint64_t seed) {
  v1::LabModel model;
  model.set_hosts(all_hosts(settings));
  if (is_modelled(settings)) {
    *model.mutable_cpus() = cpus_of(settings);
  }
  if (has_links(settings)) {
    *model.mutable_links() = links_of(settings);
    model.mutable_links()->set_seed(seed);
  }
  for (std::uint32_t group = 1; group < group_count(settings); ++group) {
    const HostRange hosts = hosts_of_group(settings, group);
    const v1::Settings own = settings_of_group(settings, group);
    v1::LabModel::Links links = links_of(own);
    links.set_medium(settings.groups(static_cast<int>(group) - 1).has_link_rate() ? group : 0);
    for (std::uint32_t host = hosts.first; hosts.first > 0 && host < hosts.first + hosts.count; ++host) {
      if (model.has_cpus()) {
        (*model.mutable_own_cpus())[host] = cpus_of(own);
      }
      if (model.has_links()) {
        (*model.mutable_own_links())[host] = links;
      }
    }
  }
  return model;
}

}  // namespace discobench

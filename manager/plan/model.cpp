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

double largest_slowdown(const v1::Settings& settings) {
  return std::floor(thread_speed(settings) * longest_period_s / least_quota_s);
}

double first_slowdown(const v1::Settings& settings, const v1::Host& machine) {
  const double needed = headroom * slowdown_at_full_load(settings, machine);
  return std::max({1.0, settings.core_speed(), std::ceil((10 * needed) - 1e-6) / 10});
}

}  // namespace

// A process keeps about one thread busy, so a host with few of them leaves cores idle.
double slowdown_at_full_load(const v1::Settings& settings, const v1::Host& machine) {
  const double cores = machine.has_cpu_quota_cores() ? machine.cpu_quota_cores() : machine.cores();
  const double busy = std::min(settings.host_cores() * settings.hosts(),
                               static_cast<double>(processes_on(settings.hosts(), settings)));
  return busy * settings.core_speed() / cores;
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
  return std::min(factor, largest_slowdown(settings));
}

void check_model(const v1::Settings& settings, const v1::Host& machine) {
  if (!is_modelled(settings)) {
    return;
  }
  const bool given = settings.slowdown() > 0;
  const double factor = given ? settings.slowdown() : first_slowdown(settings, machine);
  if (factor > largest_slowdown(settings)) {
    throw BadKey(
        given ? "slowdown" : "host_cores",
        fmt::format("at a slowdown of {}, a thread would get under a thousandth of a core, which is the "
                    "kernel's least quota",
                    format_number(factor)),
        given ? "lower it, or use `auto`" : "model fewer cores, or use a larger machine");
  }
}

double model_period_s(const v1::Settings& settings) {
  return std::min(thread_quota_s / thread_speed(settings), longest_period_s / slowdown_of(settings));
}

v1::LabModel model_of(const v1::Settings& settings, std::uint64_t seed) {
  const double factor = slowdown_of(settings);
  v1::LabModel model;
  model.set_hosts(settings.hosts());
  if (is_modelled(settings)) {
    v1::LabModel::Cpus& cpus = *model.mutable_cpus();
    cpus.set_period_s(model_period_s(settings) * factor);
    cpus.set_host_cores(settings.host_cores() * settings.core_speed() / factor);
    cpus.set_thread_cores(thread_speed(settings) / factor);
  }
  if (has_links(settings)) {
    v1::LabModel::Links& links = *model.mutable_links();
    const double multicast = settings.has_multicast_rate() ? settings.multicast_rate() : settings.link_rate();
    links.set_bits_per_s(settings.link_rate() * 1e6 / factor);
    links.set_multicast_bits_per_s(multicast * 1e6 / factor);
    links.set_delay_s(settings.link_delay() * factor);
    links.set_jitter_s(settings.link_jitter() * factor);
    links.set_shared(settings.medium() == v1::MEDIUM_SHARED);
    links.set_multicast_loss(settings.multicast_loss() / 100);
    links.set_seed(seed);
  }
  return model;
}

}  // namespace discobench

#include "manager/run/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/schema/steps.hpp"
#include "manager/plan/data.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/starts.hpp"
#include "manager/plan/workload.hpp"
#include "monitor/results/series.hpp"
#include "monitor/results/summary.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

// Fitted to sweeps of all three middlewares on 2 AMD EPYC cores. The first runs correct them.
constexpr double usual_start_s = 0.33;
constexpr double modelled_start_s = 0.08;
constexpr double cpu_of_a_participant_s = 0.006;
constexpr double cpu_of_an_endpoint_s = 0.0009;
constexpr double cpu_of_a_peer_s = 0.00045;
constexpr double cpu_of_an_announcement_s = 0.00022;
constexpr double peers_that_double_it = 50;  // Each announcement then goes to, or is held against, more peers

double cores_for(const v1::Campaign& campaign, const v1::Settings& settings) {
  std::map<std::string, double> machines;
  for (const v1::Host& host : campaign.hosts() | std::views::take(all_hosts(settings))) {
    machines[host.machine()] = host.has_cpu_quota_cores() ? host.cpu_quota_cores() : host.cores();
  }
  double cores = 0;
  for (const auto& machine : machines) {
    cores += machine.second;
  }
  return cores > 0 ? cores : 1;
}

double cpu_s_of(const v1::Settings& settings, const PointSetup& setup) {
  const double participants = all_in_largest_domain(settings);
  const double endpoints = std::max(
      participants, static_cast<double>(settings.has_topology() ? setup.fleet_endpoints
                                                                : endpoints_in_largest_domain(settings)));
  const bool keeps_robots_apart = mechanism_of(settings.discovery()) != settings.discovery();
  const double met = keeps_robots_apart
                         ? std::min(1.0, (settings.discovery() == v1::DISCOVERY_HUB ? 3.0 : 1.0) /
                                             std::max(1U, settings.hosts()))
                         : 1;
  double meetings = met * participants * endpoints * cpu_of_an_announcement_s;
  if (!has_servers(settings)) {
    meetings = (meetings + (met * participants * participants * cpu_of_a_peer_s)) *
               (1 + (met * participants / peers_that_double_it));
  } else if (settings.has_router_qos()) {
    meetings *= 0.4;
  }
  const double secured = setup.security->governance ? 6 : 1;
  return settings.domains() * ((participants * cpu_of_a_participant_s) + (endpoints * cpu_of_an_endpoint_s) +
                               (secured * meetings));
}

/// On the participants' clock.
double waits_in(const v1::Settings& settings) {
  constexpr double settling_s = 0.3;
  // A client of Fast DDS's server waits for two of its rounds.
  const double for_servers = has_servers(settings) && !settings.has_router_qos() ? 0.75 : 0;
  double waits = servers_lead(settings).seconds() + for_servers + settings.power_on() +
                 (settings.stagger() * planned_participants(settings)) +
                 std::max(settings.idle(), settings.idle_span()) + settings.quiet_time() +
                 (settings.data() ? drain_of(settings).seconds() : 0);
  for (const Cycle cycle : cycles_of(settings)) {
    const v1::Step& step = step_of(settings, cycle);
    const bool is_silent = step.action() == v1::STEP_ACTION_CRASH || step.action() == v1::STEP_ACTION_OUTAGE;
    waits += settling_s + (step.has_for_s() ? step.for_s()
                           : is_silent      ? std::min(settings.lease(), settings.timeout())
                                            : 0);
  }
  return waits;
}

}  // namespace

Demand demand_of(const ResolvedCampaign& campaign, const v1::Point& point, const std::string& series) {
  const v1::Settings& settings = point.settings();
  const PointSetup& setup = campaign.setup(point.id());
  const auto each = static_cast<double>(estimated_memory(settings, setup.footprint));
  if (is_exchange(settings.test())) {
    constexpr double of_a_sample_s = 30e-6;
    return {series,
            static_cast<double>(settings.sample_size()),
            settings.warmup() + settings.duration(),
            usual_start_s + (settings.sample_count() * of_a_sample_s),
            infinity,
            2 * each};
  }
  const double participants = (all_in_largest_domain(settings) + servers_in_domain(settings)) *
                              static_cast<double>(settings.domains());
  const double work_s = cpu_s_of(settings, setup) / cores_for(campaign.record, settings);
  Demand demand{series, static_cast<double>(size_of(point))};
  demand.memory_bytes = participants * each;
  demand.processes = participants / std::max(1U, settings.participants_per_process());
  if (is_modelled(settings)) {
    // The lockstep clock jumps over a wait, unless samples fill it.
    demand.waits_s = waits_in(settings) * std::max(settings.slowdown(), settings.data() ? 0.3 : 0.02);
    demand.work_s = modelled_start_s + (1.2 * work_s);
  } else {
    constexpr double first_timers_s = 0.15;
    const double factor = slowdown_of(settings).factor();
    demand.waits_s = (waits_in(settings) * factor) + (first_timers_s * (factor - 1));
    demand.work_s = usual_start_s + work_s;
    demand.most_work_s = usual_start_s + (participants * cpu_of_a_participant_s) + settings.timeout();
  }
  return demand;
}

void Estimator::learn(const Demand& demand, const v1::Run& run) {
  if (!is_finding(run)) {
    return;
  }
  const double seen = run.wall_time_s() - demand.waits_s;
  for (Sums* sums : {&work_[demand.series][demand.size], &all_work_}) {
    // A stall says how long its series takes, and nothing of the machines.
    if (sums != &all_work_ || run.status() == v1::STATUS_COMPLETE) {
      sums->seen += sums == &all_work_ ? std::max(seen, demand.work_s / 3) : seen;
      sums->expected += demand.work_s;
    }
  }
  if (const std::optional<double> each = figure_in(run, "pss_bytes_median")) {
    memory_[demand.series].seen += *each * demand.processes;
    memory_[demand.series].expected += demand.memory_bytes;
  }
}

double Estimator::seconds(const Demand& demand) const {
  constexpr double least_ratio = 0.1;
  double ratio = all_work_.ratio();
  if (const auto series = work_.find(demand.series); series != work_.end()) {
    const std::map<double, Sums>& sizes = series->second;
    if (const auto same = sizes.find(demand.size); same != sizes.end()) {
      return demand.waits_s + (same->second.ratio() * demand.work_s);
    }
    const auto above = sizes.upper_bound(demand.size);
    const auto nearest = above == sizes.begin() ? above : std::prev(above);
    ratio = std::max(least_ratio, nearest->second.ratio());
    if (above == sizes.end() && sizes.size() > 1) {  // Work that has outgrown the expected goes on doing so
      const auto before = std::prev(nearest);
      const double exponent = std::log(ratio / std::max(least_ratio, before->second.ratio())) /
                              std::log(nearest->first / before->first);
      ratio *= std::pow(std::min(2.0, demand.size / nearest->first), std::clamp(exponent, 0.0, 2.0));
    }
  }
  return demand.waits_s + std::min(ratio * demand.work_s, demand.most_work_s);
}

double Estimator::memory_bytes(const Demand& demand) const {
  const auto found = memory_.find(demand.series);
  return demand.memory_bytes *
         (found == memory_.end() || found->second.seen == 0 ? 1 : found->second.ratio());
}

Outlook::Outlook(const ResolvedCampaign& campaign) : campaign_(campaign) {
  for (const Series& series : series_of(campaign.record)) {
    for (const v1::Point* point : series.points) {
      series_[point->id()] = series.name;
    }
  }
}

Demand Outlook::demand_at(std::uint32_t point) const {
  const v1::Point& found = campaign_.point(point);
  return found.skipped().empty() ? demand_of(campaign_, found, series_.at(point)) : Demand();
}

Seconds Outlook::remaining(const std::map<std::uint32_t, unsigned>& pending) const {
  double seconds = 0;
  for (const auto& [point, runs] : pending) {
    seconds += runs == 0 ? 0 : runs * estimator_.seconds(demand_at(point));
  }
  return Seconds(seconds);
}

double Outlook::memory_bytes(const std::map<std::uint32_t, unsigned>& pending) const {
  double most = 0;
  for (const auto& [point, runs] : pending) {
    most = std::max(most, runs == 0 ? 0 : estimator_.memory_bytes(demand_at(point)));
  }
  return most;
}

}  // namespace discobench

#include "manager/verdict/steps.hpp"

#include <algorithm>
#include <cmath>

#include "common/figures/numbers.hpp"
#include "common/schema/keys.hpp"
#include "manager/plan/targets.hpp"

namespace discobench {
namespace {

using Change = v1::Report::Change;

void add_change(const Change& one, Change& all) {
  all.set_at_ns(std::max(all.at_ns(), one.at_ns()));
  all.set_span_ns(std::max(all.span_ns(), one.span_ns()));
  all.set_lateness_ns(std::max(all.lateness_ns(), one.lateness_ns()));
  all.set_server_rss_bytes(std::max(all.server_rss_bytes(), one.server_rss_bytes()));
  if (all.has_reached_ns() && one.has_reached_ns()) {
    all.set_reached_ns(std::max(all.reached_ns(), one.reached_ns()));
  } else {
    all.clear_reached_ns();
  }
  if (one.has_dropped_ns()) {
    all.set_dropped_ns(std::max(all.dropped_ns(), one.dropped_ns()));
  }
  if (one.has_probe()) {
    *all.mutable_probe() = one.probe();
  }
  all.set_rss_growth_bytes(all.rss_growth_bytes() + one.rss_growth_bytes());
  for (const char* name : {"departing_left", "matches_lost", "matches_lost_otherwise", "matches_lost_so_far",
                           "matches_stale", "matches_unidentified", "bytes_sent", "network_bytes", "cpu_ns",
                           "survivors", "survivors_rss_bytes", "still_ending"}) {
    const Field* count = field_of(Change::descriptor(), name);
    assign(all, count, std::get<double>(value_of(all, count)) + std::get<double>(value_of(one, count)));
  }
}

/// For a StepResult or a SystemResult.
template <typename Result>
void set_probe_extremes(const v1::ProbeReading& probe, Slowdown slowdown, Result& result) {
  if (probe.longest_round_trip_ns() > 0) {
    result.set_probe_latency_max_us(one_way_us(probe.longest_round_trip_ns(), slowdown));
  }
  result.set_probe_gap_s(modelled_seconds(static_cast<std::int64_t>(probe.longest_gap_ns()), slowdown));
}

v1::StepResult result_of(const Facts& facts, const PlannedStep& planned, const Change& change) {
  const v1::Step& step = planned.step;
  const Slowdown slowdown = slowdown_of(facts.settings());
  const auto seconds = [&](std::int64_t ns) { return modelled_seconds(ns, slowdown); };
  v1::StepResult result;
  result.set_step(planned.number);
  result.set_line(planned.cycle.line);
  result.set_cycle(planned.cycle.number);
  result.set_action(step.action());
  result.set_target(target_of(step));
  result.set_victims(describe_victims(facts.plan, facts.hosts, planned));
  result.set_recovered(planned.phase < facts.phase() ||
                       (!facts.seen.timed_out() && facts.seen.crashes().empty()));
  result.set_time_s(seconds(change.at_ns()));
  result.set_span_s(seconds(change.span_ns()));
  result.set_lateness_s(seconds(change.lateness_ns()));
  if (step.has_for_s()) {
    result.set_for_s(step.for_s());
  }
  const bool returns =
      step.action() == v1::STEP_ACTION_JOIN || (comes_back(step) && step.action() != v1::STEP_ACTION_WAIT);
  if (returns && result.recovered() && change.has_reached_ns()) {
    const std::int64_t return_ns = facts.plan.phases[planned.phase].from_ns();
    result.set_recovery_time_s(seconds(std::max<std::int64_t>(0, change.reached_ns() - return_ns)));
  }
  if (change.has_dropped_ns() && change.departing_left() == 0) {
    result.set_detection_time_s(seconds(change.dropped_ns()));
  }
  result.set_matches_lost(number(change.matches_lost()));
  result.set_matches_lost_otherwise(number(change.matches_lost_otherwise()));
  result.set_matches_stale(number(change.matches_stale()));
  result.set_bytes_sent(number(change.bytes_sent()));
  result.set_network_bytes(number(change.network_bytes()));
  result.set_cpu_s(number(change.cpu_ns()) / 1e9);
  result.set_rss_growth_bytes(static_cast<double>(change.rss_growth_bytes()));
  if (change.survivors() > 0) {
    result.set_survivor_rss_bytes(std::round(number(change.survivors_rss_bytes()) / change.survivors()));
  }
  if (change.server_rss_bytes() > 0) {
    result.set_server_rss_bytes(number(change.server_rss_bytes()));
  }
  if (change.has_probe()) {
    set_probe_extremes(change.probe(), slowdown, result);
  }
  return result;
}

/// To the last of a line's cycles.
void add_trends(std::span<v1::StepResult> cycles) {
  const auto trend = [&](double (v1::StepResult::*memory)() const) {
    std::vector<double> bytes;
    std::ranges::transform(cycles, std::back_inserter(bytes), memory);
    return std::ranges::count(bytes, 0) == 0 ? trend_of(bytes) : std::nullopt;
  };
  v1::StepResult& last = cycles.back();
  if (const auto survivors = trend(&v1::StepResult::survivor_rss_bytes)) {
    last.set_rss_growth_per_cycle_bytes(survivors->bytes_per_cycle);
    last.set_memory_keeps_growing(survivors->keeps_growing);
  }
  if (const auto server = trend(&v1::StepResult::server_rss_bytes)) {
    last.set_server_rss_growth_per_cycle_bytes(server->bytes_per_cycle);
    last.set_memory_keeps_growing(last.memory_keeps_growing() || server->keeps_growing);
  }
}

}  // namespace

std::optional<Change> change_in(const Facts& facts, std::uint32_t phase) {
  Change all;
  all.set_reached_ns(0);
  for (const v1::Observation::Host& host : facts.seen.hosts()) {
    const auto own = std::ranges::find(host.report().changes(), phase, &Change::phase);
    if (own == host.report().changes().end()) {
      return std::nullopt;
    }
    add_change(*own, all);
  }
  return all;
}

std::optional<MemoryTrend> trend_of(std::span<const double> bytes) {
  constexpr std::size_t fewest_cycles = 8;
  constexpr double least_growth = 1024;
  if (bytes.size() < fewest_cycles) {
    return std::nullopt;
  }
  const std::size_t half = bytes.size() / 2;
  // By the peaks, since a library may free many cycles' worth at a time.
  const double early = std::ranges::max(bytes.first(bytes.size() - half));
  const double later = std::ranges::max(bytes.last(half).first(half - (half / 2)));
  const double last = std::ranges::max(bytes.last(half / 2));
  const double per_cycle = std::round((std::max(later, last) - early) / static_cast<double>(half));
  return MemoryTrend{per_cycle, later > early && last > later && per_cycle >= least_growth};
}

std::vector<v1::StepResult> results_of_steps(const Facts& facts) {
  std::vector<v1::StepResult> results;
  for (const PlannedStep& planned : facts.plan.steps) {
    const std::optional<Change> change = change_in(facts, planned.phase);
    if (!change) {
      break;
    }
    results.push_back(result_of(facts, planned, *change));
    if (const v1::Step& step = planned.step; step.has_for_s() && planned.cycle.number == step.times()) {
      add_trends(std::span(results).last(step.times()));
    }
  }
  return results;
}

void add_probe_figures(const Facts& facts, v1::SystemResult& system) {
  const Slowdown slowdown = slowdown_of(facts.settings());
  for (const v1::Observation::Host& host : facts.seen.hosts()) {
    if (const v1::ProbeReading& probe = host.report().probe(); host.report().has_probe()) {
      system.set_probe_latency_p50_us(one_way_us(probe.median_round_trip_ns(), slowdown));
      set_probe_extremes(probe, slowdown, system);
    }
  }
}

}  // namespace discobench

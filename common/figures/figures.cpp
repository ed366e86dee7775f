#include "common/figures/figures.hpp"

#include <memory>

#include "common/figures/changes.hpp"
#include "common/figures/discovery_counts.hpp"
#include "common/figures/losses.hpp"
#include "common/figures/numbers.hpp"
#include "common/figures/sample_counts.hpp"
#include "common/modelled_time.hpp"
#include "common/schema/metrics.hpp"

namespace discobench {
namespace {

const v1::Totals* totals_in(const google::protobuf::Map<std::uint32_t, v1::Totals>& all,
                            std::uint32_t process) {
  const auto found = all.find(process);
  return found == all.end() ? nullptr : &found->second;
}

/// At the end of the phase that started it, or at the hold if that was cut short. A bystander's turn to start
/// can come after the last completion, and then it has none.
const v1::Totals* totals_of(const v1::Readings& readings, std::uint32_t process, std::uint64_t started_ns) {
  for (const v1::Readings::OfPhase& phase : readings.phases()) {
    if (const v1::Totals* totals = totals_in(phase.last().processes(), process);
        totals != nullptr && phase.end_ns() != 0) {
      return static_cast<std::int64_t>(started_ns) > phase.end_ns() ? nullptr : totals;
    }
  }
  return totals_in(readings.at_hold(), process);
}

/// The metrics that are taken over this phase, if the process lived through it.
void add_phase_metrics(const std::string& phase, const v1::Totals* first, const v1::Totals* last,
                       v1::ParticipantResult& result) {
  if (first == nullptr || last == nullptr || last->cpu_ns() == 0) {
    return;
  }
  for (const Metric& metric : metrics()) {
    if (metric.options.phase() != phase) {
      continue;
    }
    const Field* total = field_of(v1::Totals::descriptor(), metric.options.change_in());
    const Value from = value_of(*first, total);
    const Value to = value_of(*last, total);
    if (from != Value{} && to != Value{}) {
      double change = std::get<double>(to) - std::get<double>(from);
      change /= total->declared()->number() == v1::Totals::kCpuNsFieldNumber ? 1e9 : 1;
      change /=
          metric.options.clock() == v1::Metric::RATE ? seconds_between(first->at_ns(), last->at_ns()) : 1;
      assign(result, metric.field, metric.options.unit() == v1::Metric::PERCENT ? 100 * change : change);
    }
  }
}

/// A stream has no packets that its process sees, and the tap does not read it.
void keep_only_payload(v1::ParticipantResult& result) {
  for (const Metric& metric : metrics()) {
    if (metric.over == Over::measured &&
        (metric.options.traffic_class() || metric.options.unit() == v1::Metric::PACKETS)) {
      assign(result, metric.field, {});
    }
  }
}

/// Puts durations and rates on the slowed clock.
void slow_down(Slowdown slowdown, v1::ParticipantResult& result) {
  for (const Metric& metric : metrics()) {
    const Value value = metric.over == Over::measured ? value_of(result, metric.field) : Value{};
    if (value != Value{} && metric.options.clock() != v1::Metric::NONE) {
      const double real = std::get<double>(value);
      assign(result, metric.field,
             metric.options.clock() == v1::Metric::RATE ? slowdown.modelled_rate(real)
                                                        : slowdown.modelled(Seconds(real)).seconds());
    }
  }
}

/// Only the durations are a participant's own. The rest are its process's: they stand with the first
/// participant, and last until the last one is complete.
void gather_in_first(std::vector<v1::ParticipantResult>& members) {
  const v1::ParticipantResult last = *std::ranges::max_element(
      members, {},
      [](const v1::ParticipantResult& one) { return std::pair(!one.complete(), one.discovery_time_s()); });
  for (const Metric& metric : metrics()) {
    if (metric.over != Over::measured || metric.options.clock() == v1::Metric::DURATION) {
      continue;
    }
    if (metric.options.window() == v1::Metric::UNTIL_COMPLETE && metric.options.phase().empty()) {
      assign(members.front(), metric.field, value_of(last, metric.field));
    }
    for (v1::ParticipantResult& sibling : std::span(members).subspan(1)) {
      assign(sibling, metric.field, {});
    }
  }
}

std::unique_ptr<Counters> counters_in(const v1::Readings::OfParticipant& reading) {
  auto counters = std::make_unique<Counters>();
  int next = 0;
  for_each_word(*counters,
                [&](Counter& word) { word = next < reading.counters_size() ? reading.counters(next++) : 0; });
  return counters;
}

v1::ParticipantResult figures_of(const v1::HostPlan& plan, const v1::Readings& readings,
                                 const v1::Process& process, const v1::Participant& participant) {
  const std::uint32_t index = process.participants(0).index();
  const v1::Readings::OfParticipant& reading = readings.participants().at(participant.index());
  const auto counters = counters_in(reading);
  if (participant.index() != index) {
    counters->cpu_at_start_ns = counters_in(readings.participants().at(index))->cpu_at_start_ns.load();
  }
  const v1::Configuration& configuration = plan.programs(static_cast<int>(process.program())).configuration();
  // Samples may take more phases than the first.
  v1::ParticipantResult result =
      read_result(*counters, participant, reading.start_ns(),
                  configuration.has_exchange() ? totals_in(readings.at_hold(), index)
                                               : totals_of(readings, index, counters->started_ns));
  result.set_complete(result.complete() && reading.at_goal());
  result.set_matches_expected(reading.matches_due());
  if (result.has_nodes()) {
    result.set_nodes_expected(reading.nodes_due());
  }
  result.set_exit(reading.exit());
  result.set_last_log(reading.last_log());
  if (reading.has_rss_before_bytes()) {
    result.set_rss_before_bytes(number(reading.rss_before_bytes()));
  }
  if (const v1::Totals* held = totals_in(readings.at_hold(), index);
      held != nullptr && held->has_rss_bytes()) {
    result.set_rss_bytes(number(held->rss_bytes()));
    result.set_pss_bytes(number(held->pss_bytes()));
    result.set_private_bytes(number(held->private_bytes()));
  }
  for (const v1::Readings::OfPhase& phase : readings.phases()) {
    if (const std::string& name = plan.phases().at(static_cast<int>(phase.phase())).name();
        !name.empty() && phase.end_ns() != 0) {
      add_phase_metrics(name, totals_in(phase.first().processes(), index),
                        totals_in(phase.last().processes(), index), result);
    }
  }
  if (configuration.has_exchange()) {
    read_exchange(*counters, participant, configuration.exchange(), result);
  }
  if (counters->counts_streams != 0) {
    keep_only_payload(result);
  }
  slow_down(Slowdown(plan.slowdown()), result);
  return result;
}

void add_participants(const v1::HostPlan& plan, v1::Report& report) {
  const v1::Readings& readings = report.readings();
  for (const v1::Process& process : plan.processes()) {
    std::vector<v1::ParticipantResult> members;
    for (const v1::Participant& participant : process.participants()) {
      if (readings.participants().contains(participant.index())) {
        members.push_back(figures_of(plan, readings, process, participant));
      }
    }
    if (members.size() > 1) {
      gather_in_first(members);
    }
    report.mutable_participants()->Add(members.begin(), members.end());
  }
}

/// Of the totals that are figures: a newcomer's, and all in a phase that is no step but may have metrics.
double totals_overrun_s(const v1::HostPlan& plan, const v1::Readings& readings) {
  double overrun_s = 0;
  for (const v1::Readings::OfPhase& phase : readings.phases()) {
    const v1::Phase& planned = plan.phases().at(static_cast<int>(phase.phase()));
    if (phase.end_ns() == 0 || planned.figures() != v1::Phase::FIGURES_TIMES) {
      continue;
    }
    for (const auto& [index, totals] : phase.last().processes()) {
      const v1::Totals* first = totals_in(phase.first().processes(), index);
      if (first == nullptr || planned.step() == 0) {
        overrun_s = std::max({overrun_s, seconds_between(phase.end_ns(), totals.at_ns()),
                              first == nullptr ? 0 : seconds_between(phase.start_ns(), first->at_ns())});
      }
    }
  }
  return overrun_s;
}

}  // namespace

void add_figures(std::span<const v1::HostPlan> plans, v1::Observation& seen) {
  for (int host = 0; host < seen.hosts_size(); ++host) {
    const v1::HostPlan& plan = plans[host];
    v1::Report& report = *seen.mutable_hosts(host)->mutable_report();
    add_participants(plan, report);
    add_losses(seen.network(), host, report);
    std::ranges::move(changes_of(plan, report.readings(), seen.network()),
                      RepeatedFieldBackInserter(report.mutable_changes()));
    report.set_totals_overrun_s(totals_overrun_s(plan, report.readings()));
    report.clear_readings();
  }
}

}  // namespace discobench

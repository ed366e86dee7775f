#include "common/figures/figures.hpp"

#include <memory>

#include "common/schema/metrics.hpp"

namespace discobench {
namespace {

const v1::Totals* totals_in(const v1::Snapshot& snapshot, std::uint32_t process) {
  const auto found = snapshot.processes().find(process);
  return found == snapshot.processes().end() ? nullptr : &found->second;
}

/// At the end of the phase that started it, or else at the hold. A bystander's turn to start can come after
/// the last completion, and then it has none.
const v1::Totals* totals_of(const v1::Readings& readings, std::uint32_t process, std::uint64_t started_ns) {
  for (const v1::Readings::OfPhase& phase : readings.phases()) {
    if (const v1::Totals* totals = totals_in(phase.last(), process)) {
      return static_cast<std::int64_t>(started_ns) > phase.last().at_ns() ? nullptr : totals;
    }
  }
  return totals_in(readings.at_hold(), process);
}

/// For a participant that had its matches first. Its classes of bytes are not known for that instant.
void end_at_authentication(const Counters& counters, const v1::Totals& then, v1::ParticipantResult& result) {
  for (const Metric& metric : metrics()) {
    if (metric.options.traffic_class()) {
      assign(result, metric.field, {});
    }
  }
  result.set_discovery_time_s(result.authentication_time_s());
  result.set_bytes_sent(number(then.bytes_sent()));
  result.set_bytes_received(number(then.bytes_received()));
  result.set_packets_sent(number(then.packets_sent()));
  result.set_packets_received(number(then.packets_received()));
  result.set_cpu_s(
      seconds_between(counters.cpu_at_start_ns, std::max(then.cpu_ns(), counters.cpu_at_complete_ns.load())));
}

/// The metrics that are taken over this phase, if the process lived through it.
void add_changes(const std::string& phase, const v1::Totals* first, const v1::Totals* last,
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
void slow_down(double slowdown, v1::ParticipantResult& result) {
  for (const Metric& metric : metrics()) {
    const Value value = metric.over == Over::measured ? value_of(result, metric.field) : Value{};
    if (value != Value{} && metric.options.clock() != v1::Metric::NONE) {
      assign(result, metric.field,
             metric.options.clock() == v1::Metric::RATE ? std::get<double>(value) * slowdown
                                                        : std::get<double>(value) / slowdown);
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
    for (v1::ParticipantResult& companion : std::span(members).subspan(1)) {
      assign(companion, metric.field, {});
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
  v1::ParticipantResult result = read_result(*counters, participant, reading.start_ns(),
                                             totals_of(readings, index, counters->started_ns));
  if (reading.has_at_authentication()) {
    end_at_authentication(*counters, reading.at_authentication(), result);
  }
  result.set_complete(result.complete() && reading.at_goal());
  result.set_matches_expected(reading.matches_due());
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
    if (const std::string& name = plan.phases().at(static_cast<int>(phase.phase())).name(); !name.empty()) {
      add_changes(name, totals_in(phase.first(), index), totals_in(phase.last(), index), result);
    }
  }
  const v1::Configuration& configuration = plan.programs(static_cast<int>(process.program())).configuration();
  if (configuration.has_exchange()) {
    read_exchange(*counters, participant, configuration.exchange(), result);
  }
  if (counters->counts_streams != 0) {
    keep_only_payload(result);
  }
  slow_down(std::max(1.0, plan.conditions().slowdown()), result);
  return result;
}

}  // namespace

void add_figures(const v1::HostPlan& plan, v1::Report& report) {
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
  for (const v1::Readings::OfPhase& phase : readings.phases()) {
    for (const v1::Snapshot* snapshot : {&phase.first(), &phase.last()}) {
      for (const auto& [index, totals] : snapshot->processes()) {
        if (plan.phases().at(static_cast<int>(phase.phase())).has_converged()) {
          report.set_totals_overrun_s(
              std::max(report.totals_overrun_s(), seconds_between(snapshot->at_ns(), totals.at_ns())));
        }
      }
    }
  }
  report.clear_readings();
}

}  // namespace discobench

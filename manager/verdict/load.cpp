#include "manager/verdict/load.hpp"

#include <algorithm>

namespace discobench {
namespace {

constexpr double saturated_share = 0.9;
// An idle machine reads up to a tenth of a core, and one busy thread beside a small run most of a core.
constexpr double least_other_cores = 0.4;
constexpr double least_other_share = 0.1;
constexpr double longest_burst_s = 1;
constexpr double throttled_share = 0.01;
constexpr double starved_share = 0.1;

/// Hosts that share their cores read the same ones over nearly the same span, so their mean is the reading.
/// `reading_of` gives null for a host that has none.
template <typename Reading>
MachineLoad load_of(const Facts& facts, int host, Reading reading_of) {
  const v1::Load& own = *reading_of(facts.seen.hosts(host));
  double readings = 0;
  double busy = 0;
  double interrupts = 0;
  double ours = 0;
  for (int other = 0; other < facts.seen.hosts_size(); ++other) {
    const v1::Load* reading = reading_of(facts.seen.hosts(other));
    if (facts.hosts[other].machine() != facts.hosts[host].machine() || reading == nullptr) {
      continue;
    }
    const v1::Load& load = *reading;
    const auto shared = std::ranges::count_if(
        load.cores(), [&](std::uint32_t core) { return std::ranges::binary_search(own.cores(), core); });
    ours += shared > 0 ? load.own_s() / load.span_s() : 0;
    if (std::ranges::equal(load.cores(), own.cores())) {
      ++readings;
      busy += load.busy_s() / load.span_s();
      interrupts += load.interrupts_s() / load.span_s();
    }
  }
  // The CPU time of a participant that has ended cannot be read, and would pass for another program's.
  const double others = facts.seen.crashes().empty() ? ((busy - interrupts) / readings) - ours : 0;
  return {own.span_s(), static_cast<double>(own.cores_size()), busy / readings, std::max(0.0, others),
          own.throttled_s()};
}

}  // namespace

bool MachineLoad::saturated() const {
  return busy_cores >= saturated_share * cores && other_cores < busy_cores / 2;
}

bool MachineLoad::crowded_out() const {
  return busy_cores >= saturated_share * cores && !saturated();
}

bool MachineLoad::disturbed_by_others() const {
  return !others_left && other_cores >= std::max(least_other_cores, least_other_share * cores);
}

bool MachineLoad::throttled() const {
  return throttled_s > throttled_share * span_s;
}

bool MachineLoad::starved() const {
  return throttled_s > starved_share * span_s;
}

std::vector<std::optional<MachineLoad>> machine_loads(const Facts& facts) {
  std::vector<std::optional<MachineLoad>> loads(facts.seen.hosts_size());
  for (int host = 0; host < facts.seen.hosts_size(); ++host) {
    for (const v1::Load& own : facts.seen.hosts(host).report().loads()) {
      const auto reading_of = [&](const v1::Observation::Host& one) {
        const auto found = std::ranges::find(one.report().loads(), own.phase(), &v1::Load::phase);
        return found == one.report().loads().end() ? nullptr : &*found;
      };
      // A short step can be over before every host has a reading, whose work would pass for other programs'.
      if (own.phase() > 0 && !std::ranges::all_of(facts.seen.hosts(), reading_of)) {
        continue;
      }
      const MachineLoad load = load_of(facts, host, reading_of);
      MachineLoad worst = loads[host].value_or(MachineLoad{.span_s = load.span_s, .cores = load.cores});
      worst.busy_cores = std::max(worst.busy_cores, load.busy_cores);
      worst.other_cores = std::max(worst.other_cores, load.other_cores);
      if (load.throttled_s / load.span_s > worst.throttled_s / worst.span_s) {
        worst.throttled_s = load.throttled_s;
        worst.span_s = load.span_s;
      }
      loads[host] = worst;
    }
    if (loads[host] && facts.seen.hosts(host).has_load_afterwards()) {
      loads[host]->others_left = !load_of(facts, host, [](const v1::Observation::Host& one) {
                                    return &one.load_afterwards();
                                  }).disturbed_by_others();
    }
  }
  return loads;
}

bool is_crowded_out(const Facts& facts) {
  return std::ranges::any_of(machine_loads(facts),
                             [](const auto& load) { return load && load->crowded_out(); });
}

bool may_be_a_burst(const Facts& facts) {
  const auto brief = [](const v1::Observation::Host& host) {
    const auto& loads = host.report().loads();
    return !loads.empty() &&
           std::ranges::all_of(loads, [](const v1::Load& load) { return load.span_s() < longest_burst_s; });
  };
  return std::ranges::all_of(facts.seen.hosts(), brief) &&
         std::ranges::any_of(machine_loads(facts),
                             [](const auto& load) { return load->disturbed_by_others(); });
}

}  // namespace discobench

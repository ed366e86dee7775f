#include "common/figures/changes.hpp"

#include <algorithm>

#include "common/figures/numbers.hpp"

namespace discobench {
namespace {

using Change = v1::Report::Change;

void set_times(const v1::Readings::OfPhase& phase, Change& change) {
  change.set_span_ns(std::max<std::int64_t>(0, phase.last().at_ns() - phase.start_ns()));
  change.set_lateness_ns(phase.lateness_ns());
  if (phase.has_reached_ns()) {
    change.set_reached_ns(std::max<std::int64_t>(0, phase.reached_ns() - phase.start_ns()));
  }
  if (const std::int64_t dropped_ns = phase.last().matches().dropped_ns(); dropped_ns != 0) {
    change.set_dropped_ns(std::max<std::int64_t>(0, dropped_ns - phase.start_ns()));
  }
}

void set_matches(const v1::Snapshot::Matches& first, const v1::Snapshot::Matches& last, Change& change) {
  change.set_matches_lost(growth(std::max(first.lost(), last.lost_earlier()), last.lost()));
  change.set_matches_lost_otherwise(growth(first.lost_otherwise(), last.lost_otherwise()));
  change.set_matches_unidentified(growth(first.unidentified(), last.unidentified()));
  change.set_matches_stale(growth(last.stale_earlier(), last.stale()));
  change.set_matches_lost_so_far(last.lost());
  change.set_departing_left(last.departing_left());
}

void set_costs(const v1::Snapshot& first, const v1::Snapshot& last, Change& change) {
  change.set_bytes_sent(growth(first.totals().bytes_sent(), last.totals().bytes_sent()));
  change.set_cpu_ns(growth(first.totals().cpu_ns(), last.totals().cpu_ns()));
  change.set_network_bytes(growth(first.network_bytes(), last.network_bytes()));
}

/// `before_steps` has the processes that were running when the first step began.
void set_memory(const v1::HostPlan& plan, const v1::Readings::OfPhase& phase,
                const v1::Snapshot& before_steps, Change& change) {
  for (const v1::Process& process : plan.processes()) {
    const v1::Participant& leader = process.participants(0);
    const auto last = phase.last().processes().find(leader.index());
    if (last == phase.last().processes().end() || !last->second.has_rss_bytes()) {
      continue;
    }
    const std::uint64_t bytes = last->second.rss_bytes();
    if (const auto first = phase.first().processes().find(leader.index());
        first != phase.first().processes().end() && first->second.has_rss_bytes()) {
      change.set_rss_growth_bytes(change.rss_growth_bytes() +
                                  static_cast<std::int64_t>(bytes - first->second.rss_bytes()));
    }
    if (leader.server()) {
      change.set_server_rss_bytes(std::max(change.server_rss_bytes(), bytes));
    } else if (before_steps.processes().contains(leader.index())) {
      change.set_survivors(change.survivors() + 1);
      change.set_survivors_rss_bytes(change.survivors_rss_bytes() + bytes);
    }
  }
}

}  // namespace

std::vector<Change> changes_of(const v1::HostPlan& plan, const v1::Readings& readings,
                               const google::protobuf::RepeatedPtrField<v1::NetworkReport>& network) {
  std::vector<Change> changes;
  const v1::Snapshot* before_steps = nullptr;
  for (const v1::Readings::OfPhase& phase : readings.phases()) {
    const auto place = static_cast<int>(phase.phase());
    if (!plan.phases().at(place).renews_goals()) {
      continue;
    }
    before_steps = before_steps == nullptr || plan.phases(place).step() <= 1 ? &phase.first() : before_steps;
    Change& change = changes.emplace_back();
    change.set_phase(phase.phase());
    change.set_at_ns(phase.start_ns() - readings.phases(0).start_ns());
    change.set_still_ending(phase.still_ending());
    set_times(phase, change);
    set_matches(phase.first().matches(), phase.last().matches(), change);
    set_costs(phase.first(), phase.last(), change);
    set_memory(plan, phase, *before_steps, change);
    if (phase.last().has_probe()) {
      *change.mutable_probe() = phase.last().probe();
    }
    if (place < network.size()) {
      change.set_lateness_ns(std::max(change.lateness_ns(), network[place].fault_lateness_ns()));
    }
  }
  return changes;
}

}  // namespace discobench

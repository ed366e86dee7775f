#include "manager/run/launched.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "common/schema/living.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

using Renumbering = std::map<std::uint32_t, std::uint32_t>;

template <typename Value>
void renumber(const Renumbering& indexes, google::protobuf::Map<std::uint32_t, Value>& by_index) {
  for (const auto& [from, to] : indexes) {
    if (const auto found = by_index.find(from); found != by_index.end()) {
      Value value = std::move(found->second);
      by_index.erase(from);
      by_index[to] = std::move(value);
    }
  }
}

void renumber(const Renumbering& indexes, v1::Report& report) {
  v1::Readings& readings = *report.mutable_readings();
  renumber(indexes, *readings.mutable_participants());
  renumber(indexes, *readings.mutable_at_hold());
  for (v1::Readings::OfPhase& phase : *readings.mutable_phases()) {
    renumber(indexes, *phase.mutable_first()->mutable_processes());
    renumber(indexes, *phase.mutable_last()->mutable_processes());
  }
  for (v1::Report::WireNames& names : *report.mutable_wire_names()) {
    names.set_index(indexes.contains(names.index()) ? indexes.at(names.index()) : names.index());
  }
}

/// It is like the launcher's first, in the steps too. Gives its index.
std::uint32_t add_beside(std::uint32_t launcher, Plan& plan, v1::HostPlan& share) {
  PlannedParticipant added = plan.participants.at(launcher);
  const auto index = static_cast<std::uint32_t>(plan.participants.size());
  const std::uint32_t first = std::exchange(added.process, plan.processes.size());
  added.participant.set_index(index);
  plan.processes.push_back({index});
  for (PlannedStep& step : plan.steps) {
    for (std::vector<std::uint32_t>* processes : {&step.victims, &step.newcomers}) {
      if (std::ranges::count(*processes, first) > 0) {
        processes->push_back(added.process);
      }
    }
  }
  v1::Process process = *std::ranges::find(
      share.processes(), launcher, [](const v1::Process& one) { return one.participants(0).index(); });
  process.mutable_participants(0)->set_index(index);
  *share.add_processes() = std::move(process);
  plan.participants.push_back(std::move(added));
  return index;
}

/// One that came after its phase was over has missed that phase's figures, and so the run has none.
void mark_ends(Plan& plan, v1::Readings& readings) {
  for (auto& [index, reading] : *readings.mutable_participants()) {
    PlannedParticipant& one = plan.participants.at(index);
    if (reading.left_early()) {
      one.role = v1::ROLE_BYSTANDER;
    } else if (one.launches && std::cmp_less(one.phase, readings.phases_size()) &&
               !readings.phases(static_cast<int>(one.phase)).last().processes().contains(index)) {
      reading.set_at_goal(false);
    }
  }
}

/// Each is to find all the others, of which the plan knew too few.
void count_peers(Plan& plan, std::span<v1::HostPlan> plans) {
  for (std::uint32_t phase = 0; phase < plan.phases.size(); ++phase) {
    v1::Living& living = *plan.phases[phase].mutable_living() = {};
    for (const PlannedParticipant& one : plan.participants) {
      if (one.is_there_after(phase) && one.role != v1::ROLE_BYSTANDER) {
        count_in(living, one.participant);
      }
    }
  }
  for (v1::HostPlan& share : plans) {
    for (v1::Process& process : *share.mutable_processes()) {
      for (v1::Participant& participant : *process.mutable_participants()) {
        PlannedParticipant& one = plan.participants.at(participant.index());
        const bool finds_all = plan.domains[one.domain].servers().empty() && one.role != v1::ROLE_NEWCOMER &&
                               one.role != v1::ROLE_BYSTANDER;
        participant.set_peers_expected(
            finds_all ? peers_among(plan.phases[one.phase].living(), participant).participants : 0);
        one.participant.set_peers_expected(participant.peers_expected());
      }
    }
  }
}

}  // namespace

std::uint32_t add_launched(Plan& plan, std::span<v1::HostPlan> plans, v1::Observation& seen) {
  if (std::ranges::none_of(plan.participants, &PlannedParticipant::launches)) {
    return 0;
  }
  for (int host = 0; host < seen.hosts_size(); ++host) {
    v1::Report& report = *seen.mutable_hosts(host)->mutable_report();
    Renumbering indexes;
    for (const auto& entry : report.readings().participants()) {
      if (launcher_of(entry.first) != entry.first) {
        indexes[entry.first] = 0;
      }
    }
    for (auto& [from, to] : indexes) {
      to = add_beside(launcher_of(from), plan, plans[host]);
    }
    renumber(indexes, report);
    mark_ends(plan, *report.mutable_readings());
  }
  count_peers(plan, plans);
  return seen.has_lab_fault() ? 0
                              : static_cast<std::uint32_t>(std::ranges::count_if(
                                    plan.participants, [](const PlannedParticipant& one) {
                                      return one.launches && one.group == 0 && one.phase == 0 &&
                                             one.role != v1::ROLE_BYSTANDER;
                                    }));
}

}  // namespace discobench

#include "manager/plan/host_plans.hpp"

#include <algorithm>
#include <map>

namespace discobench {
namespace {

/// A host need not have the test applications of the other hosts' groups.
void keep_programs_in_use(v1::HostPlan& share) {
  google::protobuf::RepeatedPtrField<v1::Program> all;
  all.Swap(share.mutable_programs());
  std::map<std::uint32_t, std::uint32_t> places;
  for (v1::Process& process : *share.mutable_processes()) {
    const auto [place, added] = places.emplace(process.program(), places.size());
    if (added && !all.empty()) {
      *share.add_programs() = all.at(static_cast<int>(process.program()));
    }
    process.set_program(place->second);
  }
}

}  // namespace

std::vector<v1::HostPlan> share_out(const Plan& plan, const v1::HostPlan& common) {
  std::vector<v1::HostPlan> shares(plan.hosts, common);
  const auto share_of = [&](std::uint32_t index) { return &shares[plan.participants[index].host]; };
  std::vector<v1::Process*> made;
  for (const std::vector<std::uint32_t>& participants : plan.processes) {
    v1::Process& process = *made.emplace_back(share_of(participants.front())->add_processes());
    const PlannedParticipant& first = plan.participants[participants.front()];
    process.set_program(first.participant.server() ? plan.servers_program : first.group);
    for (const std::uint32_t index : participants) {
      *process.add_participants() = plan.participants[index].participant;
    }
  }
  for (const PlannedStep& step : plan.steps) {
    for (std::size_t place = 0; place < std::min(step.victims.size(), step.newcomers.size()); ++place) {
      made[step.newcomers[place]]->set_predecessor(plan.processes[step.victims[place]].front());
    }
  }
  for (v1::HostPlan& one : shares) {
    keep_programs_in_use(one);
    one.set_intervals(plan.intervals);
    one.mutable_domains()->Assign(plan.domains.begin(), plan.domains.end());
  }
  for (const v1::Phase& phase : plan.phases) {
    v1::Phase frame = phase;
    frame.clear_actions();
    frame.clear_faults();
    frame.clear_goals();
    for (v1::HostPlan& one : shares) {
      *one.add_phases() = frame;
    }
    for (v1::Action action : phase.actions()) {
      std::map<v1::HostPlan*, std::vector<std::uint32_t>> targets;
      for (const std::uint32_t index : action.processes()) {
        targets[share_of(index)].push_back(index);
      }
      for (const auto& [one, processes] : targets) {
        action.mutable_processes()->Assign(processes.begin(), processes.end());
        *one->mutable_phases()->rbegin()->add_actions() = action;
      }
    }
    for (const v1::Fault& fault : phase.faults()) {
      for (const std::uint32_t host : fault.hosts()) {
        *shares[host].mutable_phases()->rbegin()->add_faults() = fault;
      }
    }
    for (const auto& [index, goal] : phase.goals()) {
      (*share_of(index)->mutable_phases()->rbegin()->mutable_goals())[index] = goal;
    }
  }
  return shares;
}

}  // namespace discobench

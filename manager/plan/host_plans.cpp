#include "manager/plan/host_plans.hpp"

#include <algorithm>
#include <map>
#include <set>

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

/// The domains that it has participants in. It knows its own robot's computers by their addresses there.
void add_domains(const Plan& plan, std::uint32_t host, v1::HostPlan& share) {
  std::set<std::uint32_t> ids;
  for (const v1::Process& process : share.processes()) {
    std::ranges::transform(process.participants(), std::inserter(ids, ids.end()), &v1::Participant::domain);
  }
  const auto readdress = [&](auto& entry) {
    if (entry.host() == host) {
      entry.set_address(share.attachment().address());
    } else if (plan.site[entry.host()].uplink == plan.site[host].uplink) {
      entry.set_address(plan.site[entry.host()].wired_address());
    }
  };
  for (const v1::Domain& domain : plan.domains) {
    if (!ids.contains(domain.id())) {
      continue;
    }
    v1::Domain& own = *share.add_domains() = domain;
    if (plan.wiring) {
      std::ranges::for_each(*own.mutable_peers(), readdress);
      std::ranges::for_each(*own.mutable_servers(), readdress);
    }
  }
}

}  // namespace

std::vector<v1::HostPlan> share_out(const Plan& plan, std::span<const v1::Host> hosts,
                                    const v1::HostPlan& common) {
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
  for (std::uint32_t host = 0; host < plan.hosts; ++host) {
    v1::HostPlan& one = shares[host];
    keep_programs_in_use(one);
    one.set_intervals(plan.intervals);
    if (plan.wiring) {
      *one.mutable_attachment() = attachment_of(plan.site[host], hosts[host].address4());
    }
    add_domains(plan, host, one);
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

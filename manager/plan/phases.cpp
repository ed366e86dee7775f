#include "manager/plan/plan.hpp"

#include "common/schema/keys.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// Starts the first participants or the late ones, each at its offset. The timeout counts from the last.
v1::Phase& add_start(Plan& plan, const std::string& name, bool late, double timeout_s) {
  v1::Phase& phase = plan.phases.emplace_back();
  phase.set_name(name);
  std::map<std::int64_t, std::vector<std::uint32_t>> by_offset;
  for (PlannedParticipant& planned : plan.participants) {
    if (planned.participant.late() == late && planned.first_step == 0) {
      planned.phase = static_cast<std::uint32_t>(plan.phases.size() - 1);
      if (plan.processes[planned.process].front() == planned.participant.index()) {
        by_offset[planned.participant.start_offset_ns()].push_back(planned.participant.index());
      }
    }
  }
  for (const auto& [offset_ns, processes] : by_offset) {
    v1::Action& action = *phase.add_actions();
    action.mutable_processes()->Assign(processes.begin(), processes.end());
    action.set_after_ns(offset_ns);
    action.mutable_start();
    phase.mutable_converged()->set_timeout_ns(offset_ns + to_duration(timeout_s).count());
  }
  return phase;
}

v1::Phase& add_wait(Plan& plan, const std::string& name, double real_s) {
  v1::Phase& phase = plan.phases.emplace_back();
  phase.set_name(name);
  phase.mutable_duration()->set_ns(to_duration(real_s).count());
  return phase;
}

void add_traffic(const Plan& plan, v1::Phase& phase) {
  phase.mutable_converged()->set_look_seldom(true);
  for (const PlannedParticipant& planned : plan.participants) {
    v1::Action& action = *phase.add_actions();
    action.add_processes(planned.participant.index());
    action.mutable_traffic()->set_sends(planned.role != v1::ROLE_READER);
    action.mutable_traffic()->set_receives(planned.role != v1::ROLE_WRITER);
  }
}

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

void add_phases(Plan& plan, const v1::Settings& settings) {
  // Long enough for the initial announcements and the first heartbeats of both libraries to be over.
  constexpr double pause_seconds = 1.5;
  v1::Phase& discovery = add_start(plan, "discovery", false, real_timeout_s(settings));
  if (is_exchange(settings.test())) {
    add_traffic(plan, discovery);
  }
  if (settings.idle() > 0 || settings.late_joiners() > 0 || !settings.steps().empty()) {
    add_wait(plan, "pause", pause_seconds * slowdown_of(settings))
        .mutable_duration()
        ->set_plus_last_phase(true);
  }
  if (settings.idle() > 0) {
    add_wait(plan, "idling", std::max(settings.idle(), settings.idle_span()) * slowdown_of(settings))
        .set_measured(true);
  }
  if (settings.late_joiners() > 0) {
    v1::Phase& joining = add_start(plan, "joining", true, real_timeout_s(settings));
    for (const PlannedParticipant& planned : plan.participants) {
      if (!planned.participant.late()) {
        (*joining.mutable_goals())[planned.participant.index()] = goal_with_joiners(planned.participant);
      }
    }
  }
}

std::vector<v1::HostPlan> share_out(const Plan& plan, const v1::HostPlan& common) {
  std::vector<v1::HostPlan> shares(plan.hosts, common);
  const auto share_of = [&](std::uint32_t index) { return &shares[plan.participants[index].host]; };
  std::vector<v1::Process*> made;
  for (const std::vector<std::uint32_t>& participants : plan.processes) {
    v1::Process& process = *made.emplace_back(share_of(participants.front())->add_processes());
    process.set_program(plan.participants[participants.front()].group);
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
  }
  for (const v1::Phase& phase : plan.phases) {
    v1::Phase frame = phase;
    frame.clear_actions();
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
    for (const auto& [index, goal] : phase.goals()) {
      (*share_of(index)->mutable_phases()->rbegin()->mutable_goals())[index] = goal;
    }
  }
  return shares;
}

}  // namespace discobench

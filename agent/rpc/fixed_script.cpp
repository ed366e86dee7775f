#include "agent/rpc/fixed_script.hpp"

#include "common/figures/figures.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

enum ScriptPhase : std::uint8_t { discovery, idling, joining };

void add_phases(v1::HostPlan& plan) {
  v1::Program& program = *plan.add_programs();
  program.set_testapp(plan.testapp());
  *program.mutable_configuration() = plan.configuration();
  for (const char* name : {"discovery", "idling", "joining"}) {
    plan.add_phases()->set_name(name);
  }
  plan.mutable_phases(discovery)->mutable_converged()->set_look_seldom(plan.configuration().has_exchange());
  plan.mutable_phases(idling)->set_measured(true);
  plan.mutable_phases(joining)->mutable_converged();
  for (const v1::Participant& participant : plan.participants()) {
    *plan.add_processes()->add_participants() = participant;
    v1::Phase& phase = *plan.mutable_phases(participant.late() ? joining : discovery);
    v1::Action& start = *phase.add_actions();
    start.add_processes(participant.index());
    start.set_after_ns(participant.start_offset_ns());
    start.mutable_start();
    if (!participant.late()) {
      (*plan.mutable_phases(joining)->mutable_goals())[participant.index()] = goal_with_joiners(participant);
    }
    for (const v1::Endpoint& endpoint : participant.endpoints()) {
      if (plan.configuration().has_exchange() && endpoint.topic() == 0) {
        v1::Action& traffic = *phase.add_actions();
        traffic.add_processes(participant.index());
        traffic.mutable_traffic()->set_sends(endpoint.writer());
        traffic.mutable_traffic()->set_receives(!endpoint.writer());
      }
    }
  }
}

}  // namespace

void FixedScript::adapt(v1::Command& command) {
  const auto begin = [&](ScriptPhase phase, std::int64_t at_ns) {
    command.mutable_begin()->set_phase(phase);
    command.mutable_begin()->set_at_ns(at_ns);
  };
  if (command.has_prepare() && command.prepare().phases().empty()) {
    add_phases(*command.mutable_prepare());
    plan_ = command.prepare();
  } else if (!plan_) {
    return;
  } else if (command.has_start()) {
    begin(discovery, command.start().at_ns());
  } else if (command.has_join()) {
    begin(joining, command.join().at_ns());
  } else if (command.has_idle() && !std::exchange(idling_, true)) {
    begin(idling, 0);
  } else if (command.has_idle() || command.has_cut()) {
    const std::int64_t at_ns = command.cut().at_ns();
    command.mutable_snapshot()->set_at_ns(at_ns);
  }
}

void FixedScript::adapt(v1::Event& event) const {
  if (plan_ && event.has_report()) {
    add_figures(*plan_, *event.mutable_report());
  }
}

}  // namespace discobench

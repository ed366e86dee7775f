#include "manager/plan/script.hpp"

#include <algorithm>

namespace discobench {

std::vector<PlannedStep> script_of(const v1::Settings& settings) {
  std::vector<PlannedStep> script;
  const auto add = [&](std::string name) -> PlannedStep& {
    const auto phase = static_cast<std::uint32_t>(first_step_phase + script.size());
    return script.emplace_back(PlannedStep{.name = std::move(name), .phase = phase});
  };
  if (settings.idle() > 0) {
    v1::Step& wait = add("idling").step;
    wait.set_action(v1::STEP_ACTION_WAIT);
    wait.set_for_s(std::max(settings.idle(), settings.idle_span()));
  }
  if (settings.late_joiners() > 0) {
    v1::Step& join = add("joining").step;
    join.set_action(v1::STEP_ACTION_JOIN);
    join.set_count(settings.late_joiners());
  }
  for (std::uint32_t number = 0; const Cycle cycle : cycles_of(settings)) {
    PlannedStep& planned = add("step " + std::to_string(++number));
    planned.step = step_of(settings, cycle);
    planned.number = number;
    planned.cycle = cycle;
  }
  return script;
}

bool is_network_fault(v1::StepAction action) {
  return action != v1::STEP_ACTION_CRASH && action != v1::STEP_ACTION_LEAVE &&
         action != v1::STEP_ACTION_JOIN && action != v1::STEP_ACTION_WAIT;
}

}  // namespace discobench

// What follows discovery in a run, as one list of steps: `idle` is a `wait`, `late_joiners` a `join`, and the
// scenario's come after those.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/schema/steps.hpp"

namespace discobench {

/// Discovery, and the pause after it, come first.
inline constexpr std::uint32_t first_step_phase = 2;

struct PlannedStep {
  v1::Step step;
  std::string name;  // Of its phase
  std::uint32_t phase = 0;
  // Of a scenario's step. One that a key stands for has columns of its own, and no row among the steps.
  std::uint32_t number = 0;  // From 1
  Cycle cycle;
  // The processes that it is about, by their places in Plan::processes.
  std::vector<std::uint32_t> victims;
  std::vector<std::uint32_t> newcomers;  // Those that join, or a successor for each victim
};

/// Without their victims and newcomers.
std::vector<PlannedStep> script_of(const v1::Settings& settings);

/// Whether its victims, or successors of theirs, are there at its end.
inline bool comes_back(const v1::Step& step) {
  return step.has_for_s() || step.action() == v1::STEP_ACTION_READDRESS;
}

/// Whether it is done to the network of some hosts, and not to processes.
bool is_network_fault(v1::StepAction action);

}  // namespace discobench

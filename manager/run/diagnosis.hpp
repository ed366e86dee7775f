// Why a run stalled. docs/answers.md lists the causes and what counts as evidence of each.
#pragma once

#include <vector>

#include "manager/campaign/points.hpp"
#include "manager/plan/plan.hpp"
#include "manager/run/observation.hpp"

namespace discobench {

/// All that is known of an incomplete run.
struct Stall {
  const v1::Settings& settings;
  const PointSetup& setup;
  const Plan& plan;
  const Observation& seen;
  const v1::Run& run;  // With its hosts
  const std::vector<v1::ParticipantResult>& participants;
};

v1::Diagnosis diagnose(const Stall& stall);

/// The hosts' groups of log lines as one list, the commonest first.
std::vector<v1::LogGroup> merge_log_groups(const Observation& seen);

}  // namespace discobench

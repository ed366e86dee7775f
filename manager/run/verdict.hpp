// What a run's observations amount to: its status, the reason, and what its reader should be warned of.
#pragma once

#include <vector>

#include "manager/campaign/points.hpp"
#include "manager/plan/plan.hpp"
#include "manager/run/observation.hpp"

namespace discobench {

struct Verdict {
  v1::Run run;
  std::vector<v1::ParticipantResult> participants;
};

/// `run` has the run's id, point, repetition and attempt.
Verdict judge(v1::Run run, const ResolvedCampaign& campaign, const Plan& plan, const Observation& seen);

}  // namespace discobench

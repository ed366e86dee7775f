// One attempt at one run: its plan and credentials, the agents' streams, and its verdict.
#pragma once

#include <filesystem>
#include <functional>

#include "manager/lab/lab.hpp"
#include "manager/points/setup.hpp"
#include "manager/security/issuer.hpp"
#include "manager/verdict/facts.hpp"
#include "monitor/monitor.hpp"

namespace discobench {

/// What all the runs of a campaign share.
struct RunContext {
  const ResolvedCampaign& campaign;
  Lab& lab;
  Monitor& monitor;
  Clock::duration host_timeout;
  std::filesystem::path captures;      // The folder for packet captures; empty for none
  std::filesystem::path observations;  // Likewise, for what each attempt was judged from
  std::function<void()> tick;          // Called several times a second, and may throw to end the run
  std::function<void(const v1::Run&)> finished;
  std::optional<Clock::time_point> ends_by;  // If further runs may be added until then
};

/// `run` has the run's id, point, repetition and attempt.
Verdict attempt_run(const RunContext& context, Issuer& issuer, v1::Run run);

}  // namespace discobench

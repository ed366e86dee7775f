// One attempt at one run: its plan, its credentials, its conduct and its verdict.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "manager/points/points.hpp"
#include "manager/lab/lab.hpp"
#include "manager/run/driver.hpp"
#include "manager/verdict/verdict.hpp"
#include "manager/security/issuer.hpp"
#include "monitor/monitor.hpp"

namespace discobench {

struct RunOptions {
  Clock::duration host_timeout{};
  std::filesystem::path captures;      // The folder for packet captures; empty for none
  std::filesystem::path observations;  // Likewise, for what each attempt was judged from
};

class Runner {
 public:
  /// `tick` is called several times a second, and may throw to end the run.
  Runner(const ResolvedCampaign& campaign, const Lab& lab, const RunOptions& options, Monitor& monitor,
         std::function<void()> tick);

  /// `run` has the run's id, point, repetition and attempt.
  Verdict attempt(v1::Run run);

 private:
  [[nodiscard]] Course course_of(const v1::Run& run, const Plan& plan) const;
  std::vector<v1::HostPlan> host_plans(const v1::Run& run, const Plan& plan);

  const ResolvedCampaign& campaign_;
  std::vector<v1::Host> hosts_;
  const Lab& lab_;
  RunOptions options_;
  Monitor& monitor_;
  std::function<void()> tick_;
  Issuer issuer_;
};

}  // namespace discobench

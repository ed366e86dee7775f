#include "manager/verdict/withheld.hpp"

#include "common/schema/clock.hpp"
#include "common/schema/notice.hpp"
#include "manager/verdict/steps.hpp"

namespace discobench {
namespace {

bool totals_reach_too_far(const Facts& facts, const Verdict& verdict) {
  constexpr double harmless_s = 0.01;
  double time_s = 0;
  for (const v1::ParticipantResult& one : verdict.participants) {
    time_s = std::max(time_s, one.discovery_time_s());
  }
  return verdict.run.status() == v1::STATUS_COMPLETE && facts.settings().test() == v1::TEST_DISCOVERY &&
         std::ranges::any_of(facts.seen.hosts(), [&](const v1::Observation::Host& host) {
           return slowdown_of(facts.settings())
                      .modelled(Seconds(host.report().totals_overrun_s()))
                      .seconds() > std::max(harmless_s, time_s / 10);
         });
}

void clear_totals(v1::ParticipantResult& one) {
  one.clear_bytes_sent_total();
  one.clear_bytes_received_total();
  one.clear_packets_sent_total();
  one.clear_packets_received_total();
  one.clear_cpu_s_total();
  one.clear_traffic_share_percent();
  if (one.role() == v1::ROLE_SERVER) {  // Its figures are its totals
    one.clear_bytes_sent();
    one.clear_bytes_received();
    one.clear_packets_sent();
    one.clear_packets_received();
    one.clear_cpu_s();
  }
}

bool has_unidentified_matches(const Facts& facts, const v1::Run& run) {
  return std::ranges::any_of(run.steps(), [&](const v1::StepResult& step) {
    const auto change = change_in(facts, facts.plan.steps[step.step() - 1].phase);
    return change && change->matches_unidentified() > 0;
  });
}

/// Those that rest on whom each match is with.
void clear_figures_by_identity(v1::StepResult& step) {
  step.clear_recovery_time_s();
  step.clear_detection_time_s();
  step.clear_matches_lost();
  step.clear_matches_lost_otherwise();
  step.clear_matches_stale();
}

}  // namespace

void withhold_doubtful_figures(const Facts& facts, Verdict& verdict, v1::SystemResult& system) {
  if (totals_reach_too_far(facts, verdict)) {
    std::ranges::for_each(verdict.participants, clear_totals);
    system.clear_system_bytes_sent();
    add_notice(verdict.run, notice("totals-withheld"));
  }
  // Of all steps, since the worst of the others would pass for the run's.
  if (has_unidentified_matches(facts, verdict.run)) {
    std::ranges::for_each(*verdict.run.mutable_steps(), clear_figures_by_identity);
    add_notice(verdict.run, notice("steps-withheld"));
  }
}

}  // namespace discobench

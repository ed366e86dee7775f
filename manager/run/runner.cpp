#include "manager/run/runner.hpp"

#include <spdlog/fmt/fmt.h>

#include "manager/plan/exchange.hpp"
#include "manager/plan/plan.hpp"
#include "manager/run/conductor.hpp"

namespace discobench {

Runner::Runner(const ResolvedCampaign& campaign, const Lab& lab, const RunOptions& options, Monitor& monitor,
               std::function<void()> tick)
    : campaign_(campaign),
      hosts_(campaign.record.hosts().begin(), campaign.record.hosts().end()),
      lab_(lab),
      options_(options),
      monitor_(monitor),
      tick_(std::move(tick)) {}

Verdict Runner::attempt(v1::Run run) {
  const auto began = Clock::now();
  run.set_started_unix_s(unix_time());
  monitor_.begin_run(run);
  const v1::Settings& settings = campaign_.point(run.point()).settings();
  const Plan plan = make_plan(settings, hosts_, campaign_.setup(run.point()).security->domains());
  const Observation seen = conduct(lab_, host_plans(run, plan),
                                   {to_duration(settings.timeout()), options_.host_timeout}, monitor_, tick_);
  run.set_wall_time_s(Seconds(Clock::now() - began).count());
  return judge(std::move(run), campaign_, plan, seen);
}

std::vector<v1::HostPlan> Runner::host_plans(const v1::Run& run, const Plan& plan) {
  const v1::Settings& settings = campaign_.point(run.point()).settings();
  const PointSetup& setup = campaign_.setup(run.point());
  v1::HostPlan common;
  common.set_label(fmt::format("run {}, attempt {}", run.id(), run.attempt()));
  common.set_testapp(settings.middleware());
  *common.mutable_configuration() = *setup.configuration;
  common.set_transport(settings.transport());
  if (is_exchange(settings.test())) {
    *common.mutable_configuration()->mutable_exchange() = exchange_of(settings);
  }
  common.mutable_conditions()->set_loss_percent(settings.loss());
  common.mutable_conditions()->set_loss_seed(std::uint64_t{settings.seed()} << 32U | run.id());
  common.mutable_domains()->Assign(plan.domains.begin(), plan.domains.end());
  std::vector<v1::HostPlan> plans(plan.hosts, common);
  for (const PlannedParticipant& planned : plan.participants) {
    v1::HostPlan& host = plans[planned.host];
    *host.add_participants() = planned.participant;
    if (setup.security->governance || setup.security->protection != v1::PROTECTION_NONE) {
      tick_();  // Thousands of RSA keys take minutes
      const std::uint32_t index = planned.participant.index();
      (*host.mutable_credentials())[index] = issuer_.credentials(*setup.security, settings.identity(), index);
    }
    if (settings.transport() == v1::TRANSPORT_TLS && !setup.security->governance) {
      (*host.mutable_credentials())[planned.participant.index()] = issuer_.tls_credentials();
    }
  }
  return plans;
}

}  // namespace discobench

#include "manager/run/sequence.hpp"

#include <fmt/format.h>

#include <set>

#include "manager/interrupt.hpp"
#include "manager/plan/schedule.hpp"
#include "manager/run/conductor.hpp"
#include "manager/run/verdict.hpp"
#include "manager/security/issuer.hpp"

namespace discobench {
namespace {

constexpr std::uint32_t max_attempts = 3;

class Sequence {
 public:
  Sequence(const ResolvedCampaign& campaign, Lab& lab, Monitor& monitor, StatusLine& status)
      : campaign_(campaign),
        hosts_(campaign.record.hosts().begin(), campaign.record.hosts().end()),
        lab_(lab),
        monitor_(monitor),
        status_(status),
        forecast_(campaign.record) {}

  void run_all() {
    const std::vector<v1::Run> schedule = make_schedule(campaign_.record);
    for (const v1::Run& run : schedule) {
      if (campaign_.point(run.point()).skipped().empty()) {
        ++pending_[run.point()];
        ++progress_.runs;
      }
    }
    monitor_.set_progress(progress_);
    for (v1::Run run : schedule) {
      check_interrupt();
      if (const std::string& reason = campaign_.point(run.point()).skipped(); !reason.empty()) {
        run.set_status(v1::STATUS_SKIPPED);
        run.set_reason(reason);
        monitor_.record(run, {});
      } else {
        run_until_valid(std::move(run));
      }
    }
  }

 private:
  void run_until_valid(v1::Run run) {
    for (;; run.set_attempt(run.attempt() + 1)) {
      const Verdict verdict = attempt(run);
      const bool valid = verdict.run.status() != v1::STATUS_INVALID;
      monitor_.record(verdict.run, verdict.participants);
      if (valid) {
        --pending_[run.point()];
        ++progress_.runs_done;
        forecast_.learn(verdict.run);
        progress_.remaining = forecast_.remaining(pending_);
        monitor_.set_progress(progress_);
      }
      status_.finished(verdict.run);
      if (valid) {
        return;
      }
      if (run.attempt() >= max_attempts) {
        throw failure(
            fmt::format("run {} was invalid {} times: {}", run.id(), run.attempt(), verdict.run.reason()),
            "the hosts' logs are in the results folder, and the runs that finished are stored");
      }
    }
  }

  Verdict attempt(v1::Run run) {
    const auto began = Clock::now();
    run.set_started_unix_s(unix_time());
    monitor_.begin_run(run);
    const v1::Settings& settings = campaign_.point(run.point()).settings();
    const Plan plan = make_plan(settings, hosts_, campaign_.setup(run.point()).security->domains());
    const Observation seen =
        conduct(lab_, host_plans(run, plan), to_duration(settings.timeout()), monitor_, [&] { tick(); });
    run.set_wall_time_s(Seconds(Clock::now() - began).count());
    return judge(std::move(run), campaign_, plan, seen);
  }

  std::vector<v1::HostPlan> host_plans(const v1::Run& run, const Plan& plan) {
    const v1::Settings& settings = campaign_.point(run.point()).settings();
    const PointSetup& setup = campaign_.setup(run.point());
    v1::HostPlan common;
    common.set_label(fmt::format("run {}, attempt {}", run.id(), run.attempt()));
    common.set_testapp(settings.middleware());
    *common.mutable_configuration() = *setup.configuration;
    common.set_transport(settings.transport());
    common.mutable_domains()->Assign(plan.domains.begin(), plan.domains.end());
    std::vector<v1::HostPlan> plans(plan.hosts, common);
    for (const PlannedParticipant& planned : plan.participants) {
      v1::HostPlan& host = plans[planned.host];
      *host.add_participants() = planned.participant;
      if (setup.security->governance || setup.security->protection != v1::PROTECTION_NONE) {
        tick();  // Thousands of RSA keys take minutes
        const std::uint32_t index = planned.participant.index();
        (*host.mutable_credentials())[index] =
            issuer_.credentials(*setup.security, settings.identity(), index);
      }
    }
    return plans;
  }

  void tick() {
    check_interrupt();
    status_.refresh();
  }

  const ResolvedCampaign& campaign_;
  std::vector<v1::Host> hosts_;
  Lab& lab_;
  Monitor& monitor_;
  StatusLine& status_;
  Issuer issuer_;
  Forecast forecast_;
  std::map<std::uint32_t, unsigned> pending_;
  CampaignProgress progress_;
};

}  // namespace

void run_campaign(const ResolvedCampaign& campaign, Lab& lab, Monitor& monitor, StatusLine& status) {
  Sequence(campaign, lab, monitor, status).run_all();
}

}  // namespace discobench

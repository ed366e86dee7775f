#include "manager/run/campaign_loop.hpp"

#include <fmt/format.h>

#include "common/program/interrupt.hpp"
#include "manager/run/scheduler.hpp"
#include "manager/run/schedule.hpp"

namespace discobench {
namespace {

/// For one run, each time that the campaign is started or resumed.
constexpr unsigned max_tries = 3;

class Sequence {
 public:
  Sequence(const ResolvedCampaign& campaign, Lab& lab, const RunOptions& options, Monitor& monitor,
           StatusLine& status)
      : scheduler_(make_scheduler(campaign.record)),
        lab_(lab),
        monitor_(monitor),
        status_(status),
        runner_(campaign, lab, options, monitor,
                [&status] {
                  check_interrupt();
                  status.refresh();
                }),
        forecast_(campaign.record) {}

  void run_all() {
    for (const v1::Run& run : monitor_.store().runs()) {
      learn(run);
    }
    show_progress();
    while (const std::optional<v1::Run> run = scheduler_->next()) {
      check_interrupt();
      if (run->status() == v1::STATUS_SKIPPED) {
        monitor_.record(*run, {});
        learn(*run);
      } else {
        run_until_valid(*run);
      }
    }
  }

 private:
  void learn(const v1::Run& run) {
    scheduler_->learn(run);
    forecast_.learn(run);
  }

  void show_progress() {
    const std::map<std::uint32_t, unsigned> pending = scheduler_->pending();
    CampaignProgress progress{scheduler_->runs_done(), scheduler_->runs_done(), forecast_.remaining(pending)};
    for (const auto& entry : pending) {
      progress.runs += entry.second;
    }
    monitor_.set_progress(progress);
  }

  void run_until_valid(v1::Run run) {
    for (unsigned tries = 1;; ++tries) {
      const Verdict verdict = runner_.attempt(run);
      monitor_.record(verdict.run, verdict.participants);
      learn(verdict.run);
      show_progress();
      status_.finished(verdict.run);
      if (verdict.run.status() != v1::STATUS_INVALID) {
        return;
      }
      if (tries == max_tries) {
        throw failure(fmt::format("run {} was invalid {} times: {}", run.id(), tries, verdict.run.reason()),
                      "the hosts' logs are in the results folder; --resume goes on from here");
      }
      lab_.recover();
      run.set_attempt(run.attempt() + 1);
    }
  }

  std::unique_ptr<Scheduler> scheduler_;
  Lab& lab_;
  Monitor& monitor_;
  StatusLine& status_;
  Runner runner_;
  Forecast forecast_;
};

}  // namespace

void run_campaign(const ResolvedCampaign& campaign, Lab& lab, const RunOptions& options, Monitor& monitor,
                  StatusLine& status) {
  Sequence(campaign, lab, options, monitor, status).run_all();
}

}  // namespace discobench

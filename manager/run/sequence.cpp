#include "manager/run/sequence.hpp"

#include <spdlog/fmt/fmt.h>

#include <map>

#include "manager/interrupt.hpp"
#include "manager/plan/schedule.hpp"

namespace discobench {
namespace {

/// For one run, each time that the campaign is started or resumed.
constexpr unsigned max_tries = 3;

class Sequence {
 public:
  Sequence(const ResolvedCampaign& campaign, Lab& lab, const RunOptions& options, Monitor& monitor,
           StatusLine& status)
      : campaign_(campaign),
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
    for (v1::Run& run : outstanding()) {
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
  /// The schedule without what the store already holds.
  std::vector<v1::Run> outstanding() {
    std::map<std::uint32_t, v1::Run> stored;
    for (v1::Run& run : monitor_.store().runs()) {
      forecast_.learn(run);
      stored[run.id()] = std::move(run);
    }
    std::vector<v1::Run> runs;
    for (v1::Run& run : make_schedule(campaign_.record)) {
      const auto before = stored.find(run.id());
      const bool done = before != stored.end() && before->second.status() != v1::STATUS_INVALID;
      if (campaign_.point(run.point()).skipped().empty()) {
        ++progress_.runs;
        progress_.runs_done += done ? 1 : 0;
        pending_[run.point()] += done ? 0 : 1;
      }
      if (!done) {
        run.set_attempt(before == stored.end() ? 1 : before->second.attempt() + 1);
        runs.push_back(std::move(run));
      }
    }
    progress_.remaining = forecast_.remaining(pending_);
    monitor_.set_progress(progress_);
    return runs;
  }

  void run_until_valid(v1::Run run) {
    for (unsigned tries = 1;; ++tries) {
      const Verdict verdict = runner_.attempt(run);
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
      if (tries == max_tries) {
        throw failure(fmt::format("run {} was invalid {} times: {}", run.id(), tries, verdict.run.reason()),
                      "the hosts' logs are in the results folder; --resume goes on from here");
      }
      lab_.recover();
      run.set_attempt(run.attempt() + 1);
    }
  }

  const ResolvedCampaign& campaign_;
  Lab& lab_;
  Monitor& monitor_;
  StatusLine& status_;
  Runner runner_;
  Forecast forecast_;
  std::map<std::uint32_t, unsigned> pending_;
  CampaignProgress progress_;
};

}  // namespace

void run_campaign(const ResolvedCampaign& campaign, Lab& lab, const RunOptions& options, Monitor& monitor,
                  StatusLine& status) {
  Sequence(campaign, lab, options, monitor, status).run_all();
}

}  // namespace discobench

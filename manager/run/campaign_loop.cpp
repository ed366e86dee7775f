#include "manager/run/campaign_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/program/program.hpp"
#include "manager/run/estimate.hpp"
#include "manager/run/scheduler.hpp"

namespace discobench {

void run_campaign(const RunContext& context) {
  constexpr unsigned max_tries = 3;  // For one run, each time that the campaign is started or resumed
  const std::unique_ptr<Scheduler> scheduler = make_scheduler(context.campaign.record);
  Outlook outlook(context.campaign);
  const auto learn = [&](const v1::Run& run) {
    scheduler->learn(run);
    outlook.learn(run);
  };
  std::map<std::uint32_t, unsigned> pending;
  CampaignProgress progress;
  const auto show_progress = [&] {
    pending = scheduler->pending();
    progress = {
        .runs_done = scheduler->runs_done(),
        .runs = scheduler->runs_done(),
        .remaining = context.ends_by ? Seconds(*context.ends_by - Clock::now()) : outlook.remaining(pending),
        .memory_bytes = outlook.memory_bytes(pending),
        .as_of = Clock::now()};
    for (const auto& entry : pending) {
      progress.runs += entry.second;
    }
    context.monitor.set_progress(progress);
  };
  const auto show_beginning = [&](std::uint32_t point) {
    progress.of_this_run = outlook.remaining({{point, 1}});
    progress.repeats = std::max(1U, pending[point]) - 1;
    context.monitor.set_progress(progress);
  };
  std::ranges::for_each(context.monitor.store().runs(), learn);
  show_progress();
  Issuer issuer;
  unsigned tries = 0;
  while (std::optional<v1::Run> next = scheduler->next()) {
    check_interrupt();
    const bool skipped = next->status() == v1::STATUS_SKIPPED;
    if (!skipped && !context.ends_by) {
      show_beginning(next->point());
    }
    auto [run, participants, intervals, topics, server_noun] =
        skipped ? Verdict{*next} : attempt_run(context, issuer, *next);
    // A sweep can go on past a run without a finding, but a search would take it for a size that fails.
    const bool undecided =
        !skipped && run.status() == v1::STATUS_SKIPPED && context.campaign.record.has_search();
    if (undecided) {
      run.set_status(v1::STATUS_INVALID);
    }
    context.monitor.record(run, participants, intervals, topics);
    learn(run);
    if (!skipped) {
      show_progress();
      context.finished(run);
    }
    if (run.unmeasurable()) {
      throw bad_input({"--app"}, run.reason(),
                      "change the program, or capture it and use `discobench analyze`");
    }
    if (undecided) {
      throw failure(fmt::format("the search cannot go on past run {}: {}", run.id(), run.reason()),
                    "or end the search below this size, with `to`");
    }
    tries = run.status() == v1::STATUS_INVALID ? tries + 1 : 0;
    if (tries >= max_tries) {
      throw failure(fmt::format("run {} was invalid {} times: {}", run.id(), tries, run.reason()),
                    "the hosts' logs are in the results folder; --resume goes on from here");
    }
    if (tries > 0) {
      context.lab.recover([&](std::size_t host) { context.monitor.board()->note_lost(host); });
      context.monitor.board()->note_recovery();
    }
  }
}

}  // namespace discobench

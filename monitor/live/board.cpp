#include "monitor/live/board.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;
using v1::LiveHost;
using v1::Problem;

constexpr auto heartbeat_deadline = 3s;  // Six beats
constexpr double late_start_s = 0.1;
constexpr int saturated_samples = 2;
constexpr auto first_history_step = 200ms;
constexpr int max_history = 240;
constexpr int max_cpu_history = 60;
constexpr std::size_t max_stragglers = 6;

void drop_every_other(google::protobuf::RepeatedPtrField<v1::Tally>& history) {
  const int kept = (history.size() + 1) / 2;
  for (int i = 1; i < kept; ++i) {
    history.SwapElements(i, 2 * i);
  }
  history.DeleteSubrange(kept, history.size() - kept);
}

void count_drops(LiveHost& host, std::uint64_t in_this_run) {
  const double drops = std::max(host.udp_drops(), static_cast<double>(in_this_run));
  host.set_udp_drops_total(host.udp_drops_total() + drops - host.udp_drops());
  host.set_udp_drops(drops);
}

}  // namespace

Seconds CampaignProgress::remaining_at(Clock::time_point now) const {
  const Seconds elapsed = now - as_of;
  const Seconds in_time = std::min(elapsed, of_this_run);
  return std::max(Seconds(0), remaining.value_or(Seconds(0)) - in_time + (repeats * (elapsed - in_time)));
}

LiveBoard::LiveBoard(const v1::Campaign& campaign, const std::vector<v1::Run>& stored, Clock::time_point now)
    : began_(now), reviewed_(now) {
  live_.set_state(v1::Live::STATE_RUNNING);
  for (const v1::Host& host : campaign.hosts()) {
    LiveHost& shown = *live_.add_hosts();
    shown.set_name(host.name());
    shown.set_memory_bytes(static_cast<double>(host.memory_bytes()));
  }
  const std::vector<const Field*> axes = axes_of(campaign);
  for (const v1::Run& run : stored) {
    problems_.open_attempt(run.id(), describe(point_of(campaign, run).settings(), axes));
    problems_.judge_outcome(run);
  }
  problems_.open_attempt(0, "");
}

void LiveBoard::set_progress(const CampaignProgress& progress) {
  const std::lock_guard lock(mutex_);
  live_.set_runs(static_cast<std::uint32_t>(progress.runs));
  live_.set_runs_done(static_cast<std::uint32_t>(progress.runs_done));
  progress_ = progress;
}

void LiveBoard::begin_run(const v1::Campaign& campaign, const v1::Run& run, Clock::time_point now) {
  const v1::Settings& settings = point_of(campaign, run).settings();
  const std::lock_guard lock(mutex_);
  const std::string name = describe(settings, axes_of(campaign));
  problems_.open_attempt(run.id(), name);
  run_began_ = entry_closes_ = now;
  history_step_ = first_history_step;
  streaming_ = false;
  feeds_.assign(std::min<std::size_t>(all_hosts(settings), live_.hosts_size()), {});
  for (int index = 0; index < live_.hosts_size(); ++index) {
    LiveHost& host = *live_.mutable_hosts(index);
    host.set_participants(0);
    host.set_servers(0);
    host.set_complete(0);
    host.set_udp_drops(0);
    if (index >= std::ssize(feeds_) && host.link() != LiveHost::LINK_LOST) {
      host.set_link(LiveHost::LINK_IDLE);
      host.clear_cpu_history_percent();
    }
  }
  v1::LiveAttempt& attempt = *live_.mutable_attempt();
  attempt.Clear();
  attempt.set_run(run.id());
  attempt.set_point(run.point());
  attempt.set_repetition(run.repetition());
  attempt.set_attempt(run.attempt());
  attempt.set_settings(name);
  attempt.set_clock(clock_of(settings));
  attempt.set_slowdown(slowdown_of(settings).factor());
  attempt.set_steps_planned(static_cast<std::uint32_t>(cycles_of(settings).size()));
  stage_ = v1::STAGE_PREPARING;
  attempt.set_phase(spelling(stage_));
  attempt.set_participants(planned_participants(settings) + participants_in_groups(settings));
  attempt.mutable_now();
  attempt.add_history();
}

void LiveBoard::enter(v1::Stage stage, Clock::time_point since) {
  const std::lock_guard lock(mutex_);
  stage_ = stage;
  live_.mutable_attempt()->set_phase(spelling(stage));
  live_.mutable_attempt()->clear_deadline_s();
  if (stage == v1::STAGE_MEASURING && !live_.attempt().has_start_s()) {
    live_.mutable_attempt()->set_start_s(Seconds(since - run_began_).count());
  }
}

void LiveBoard::expect_by(Clock::time_point deadline) {
  const std::lock_guard lock(mutex_);
  live_.mutable_attempt()->set_deadline_s(Seconds(deadline - run_began_).count());
}

void LiveBoard::set_slowdown(double so_far) {
  const std::lock_guard lock(mutex_);
  live_.mutable_attempt()->set_slowdown(so_far);
}

void LiveBoard::begin_step(const std::string& label, Clock::time_point from, Clock::time_point return_at) {
  const std::lock_guard lock(mutex_);
  if (auto& earlier = *live_.mutable_attempt()->mutable_steps(); !earlier.empty()) {
    earlier.rbegin()->set_recovered(true);  // Or the run would have ended there
  }
  v1::LiveAttempt::Step& step = *live_.mutable_attempt()->add_steps();
  step.set_label(label);
  step.set_from_s(Seconds(from - run_began_).count());
  step.set_return_s(Seconds(return_at - run_began_).count());
}

void LiveBoard::observe(std::size_t host, const v1::Event& event, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (host >= feeds_.size()) {
    return;
  }
  // Issuing credentials can take minutes, and no heartbeat is due until the streams are open.
  if (!std::exchange(streaming_, true)) {
    for (Feed& feed : feeds_) {
      feed.heard = now;
    }
  }
  LiveHost& shown = *live_.mutable_hosts(static_cast<int>(host));
  shown.set_link(LiveHost::LINK_CONNECTED);
  feeds_[host].heard = now;
  if (event.has_progress()) {
    take_heartbeat(host, event.progress(), now);
  } else if (event.has_crash()) {
    const v1::Crash& crash = event.crash();
    problems_.raise(
        Problem::KIND_CRASH, shown.name(),
        fmt::format("{} {}{}{}",
                    crash.server() ? "the discovery server" : fmt::format("participant {}", crash.index()),
                    crash.exit(), crash.last_log().empty() ? "" : "; its last lines: ", crash.last_log()));
  } else if (event.has_stopped()) {
    count_drops(shown, event.stopped().udp_drops());
    feeds_[host].heard.reset();
  } else if (event.has_failure()) {
    shown.set_link(LiveHost::LINK_LOST);
    feeds_[host].heard.reset();
    problems_.raise(Problem::KIND_HOST_LOST, shown.name(), event.failure());
  }
}

void LiveBoard::take_heartbeat(std::size_t host, const v1::Progress& progress, Clock::time_point now) {
  LiveHost& shown = *live_.mutable_hosts(static_cast<int>(host));
  const v1::HostSample& sample = progress.sample();
  shown.set_cpu_busy_percent(sample.cpu_busy_percent());
  shown.set_memory_used_bytes(static_cast<double>(sample.memory_used_bytes()));
  shown.set_bytes_sent_per_s(sample.bytes_sent_per_s());
  shown.set_bytes_received_per_s(sample.bytes_received_per_s());
  count_drops(shown, sample.udp_drops());
  auto& history = *shown.mutable_cpu_history_percent();
  history.Add(static_cast<std::uint32_t>(std::lround(sample.cpu_busy_percent())));
  if (history.size() > max_cpu_history) {
    history.erase(history.begin());
  }
  if (stage_ == v1::STAGE_STOPPING) {
    return;  // Those who leave unmatch their peers
  }
  Feed& feed = feeds_[host];
  // Loading the participants keeps a host busy too, but outside of what is timed.
  const bool timed = stage_ == v1::STAGE_MEASURING && feed.progress.started() > 0;
  feed.busy_samples = timed && sample.cpu_busy_percent() >= saturated_percent ? feed.busy_samples + 1 : 0;
  feed.progress = progress;
  feed.has_beaten = true;
  shown.set_participants(progress.participants());
  shown.set_servers(progress.servers());
  shown.set_complete(progress.complete());
  if (feed.busy_samples >= saturated_samples) {
    problems_.raise(Problem::KIND_SATURATED, shown.name(),
                    "the CPU has no time to spare, so the run measures the host too");
  }
  if (progress.start_delay_s() > late_start_s) {
    const auto delay = [](const Feed& one) { return one.progress.start_delay_s(); };
    problems_.raise(
        Problem::KIND_LATE_START, shown.name(),
        "participants started up to " + format_seconds(delay(std::ranges::max(feeds_, {}, delay))) + " late");
  }
  add_up(now);
}

void LiveBoard::add_up(Clock::time_point now) {
  v1::LiveAttempt& attempt = *live_.mutable_attempt();
  v1::Tally tally;
  tally.set_at_s(Seconds(now - run_began_).count());
  std::uint32_t participants = 0;
  std::uint32_t servers = 0;
  double expected = 0;
  for (const Feed& feed : feeds_) {
    const v1::Progress& progress = feed.progress;
    participants += progress.participants();
    servers += progress.servers();
    expected += static_cast<double>(progress.matches_expected());
    tally.set_ready(tally.ready() + std::min(progress.ready(), progress.participants()));
    tally.set_started(tally.started() + progress.started());
    tally.set_complete(tally.complete() + progress.complete());
    tally.set_matches(tally.matches() + static_cast<double>(progress.matches()));
    tally.set_samples_sent(tally.samples_sent() + static_cast<double>(progress.samples_sent()));
    tally.set_samples_received(tally.samples_received() + static_cast<double>(progress.samples_received()));
  }
  const bool all_counted = std::ranges::all_of(feeds_, &Feed::has_beaten);
  attempt.set_participants(all_counted ? participants : std::max(attempt.participants(), participants));
  attempt.set_servers(servers);
  attempt.set_matches_expected(expected);
  *attempt.mutable_now() = tally;

  // The hosts beat at about the same time, so an entry follows the tally for a step before the next opens.
  auto& history = *attempt.mutable_history();
  if (now >= entry_closes_) {
    if (history.size() >= max_history) {
      drop_every_other(history);
      history_step_ = to_duration(2 * tally.at_s() / max_history);
    }
    history.Add();
    entry_closes_ = now + history_step_;
  }
  *history.rbegin() = tally;
}

/// Only when someone looks: at each heartbeat, its cost would grow with the square of the hosts.
void LiveBoard::rank_stragglers() {
  if (feeds_.empty()) {
    return;  // Those of the last attempt stay
  }
  std::vector<v1::LiveAttempt::Straggler> stragglers;
  std::size_t all = 0;
  for (int host = 0; host < std::ssize(feeds_); ++host) {
    all += std::max<std::size_t>(feeds_[host].progress.unfinished(), feeds_[host].progress.stragglers_size());
    for (const v1::Progress::Straggler& reported : feeds_[host].progress.stragglers()) {
      v1::LiveAttempt::Straggler& straggler = stragglers.emplace_back();
      straggler.set_index(reported.index());
      straggler.set_host(live_.hosts(host).name());
      straggler.set_matches(reported.matches());
      straggler.set_matches_expected(reported.matches_expected());
    }
  }
  std::ranges::stable_sort(
      stragglers, {}, [](const auto& one) { return std::int64_t{one.matches()} - one.matches_expected(); });
  stragglers.resize(std::min(stragglers.size(), max_stragglers));
  live_.mutable_attempt()->set_more_stragglers(static_cast<std::uint32_t>(all - stragglers.size()));
  live_.mutable_attempt()->mutable_stragglers()->Assign(stragglers.begin(), stragglers.end());
}

void LiveBoard::record(const v1::Run& run, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  live_.set_changes(live_.changes() + 1);
  if (run.status() == v1::STATUS_SKIPPED) {
    return;
  }
  // The manager gives up on a silent agent without an event.
  for (LiveHost& host : *live_.mutable_hosts()) {
    if (host.link() == LiveHost::LINK_LATE && run.lab_fault().host() == host.name()) {
      host.set_link(LiveHost::LINK_LOST);
      problems_.raise(Problem::KIND_HOST_LOST, host.name(), run.lab_fault().cause());
    }
  }
  problems_.judge_outcome(run);
  rank_stragglers();
  feeds_.clear();
  for (int step = 0; step < std::min(run.steps_size(), live_.attempt().steps_size()); ++step) {
    live_.mutable_attempt()->mutable_steps(step)->set_recovered(run.steps(step).recovered());
  }
  live_.mutable_attempt()->set_phase(spelling(run.status()));
  live_.mutable_attempt()->mutable_now()->set_at_s(Seconds(now - run_began_).count());
}

void LiveBoard::note_lost(std::size_t host) {
  const std::lock_guard lock(mutex_);
  LiveHost& shown = *live_.mutable_hosts(static_cast<int>(host));
  shown.set_link(LiveHost::LINK_LOST);
  const std::string known = problems_.current_text(Problem::KIND_HOST_LOST);
  problems_.raise(Problem::KIND_HOST_LOST, shown.name(), known.empty() ? "its agent does not answer" : known);
}

void LiveBoard::note_recovery() {
  const std::lock_guard lock(mutex_);
  for (LiveHost& host : *live_.mutable_hosts()) {
    host.set_link(host.link() == LiveHost::LINK_LOST ? LiveHost::LINK_IDLE : host.link());
  }
  problems_.note_over(Problem::KIND_HOST_LOST);
}

void LiveBoard::note_change() {
  const std::lock_guard lock(mutex_);
  live_.set_changes(live_.changes() + 1);
}

void LiveBoard::end(const std::string& stop_cause, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (live_.state() != v1::Live::STATE_RUNNING) {
    return;
  }
  live_.set_state(stop_cause.empty() ? v1::Live::STATE_FINISHED : v1::Live::STATE_STOPPED);
  live_.set_stop_cause(shortened(stop_cause));
  live_.set_elapsed_s(Seconds(now - began_).count());
  if (!feeds_.empty()) {
    live_.mutable_attempt()->set_phase("abandoned");
    rank_stragglers();
    feeds_.clear();
  }
}

void LiveBoard::check_heartbeats(Clock::time_point now) {
  // A manager that was suspended has heard nothing through no fault of the agents.
  const bool was_away = now - std::exchange(reviewed_, now) > heartbeat_deadline;
  for (int host = 0; host < std::ssize(feeds_); ++host) {
    std::optional<Clock::time_point>& heard = feeds_[host].heard;
    if (heard && was_away) {
      heard = now;
    } else if (heard && now - *heard > heartbeat_deadline) {
      live_.mutable_hosts(host)->set_link(LiveHost::LINK_LATE);
      problems_.raise(Problem::KIND_LATE_HEARTBEAT, live_.hosts(host).name(),
                      fmt::format("no heartbeat for {:.0f} s", Seconds(now - *heard).count()));
    }
  }
}

v1::Live LiveBoard::review(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  check_heartbeats(now);
  rank_stragglers();
  v1::Live live = live_;
  live.set_updated_unix_s(unix_time());
  problems_.add_to(live);
  if (live.state() == v1::Live::STATE_RUNNING) {
    live.set_elapsed_s(Seconds(now - began_).count());
    if (progress_.remaining) {
      live.set_remaining_s(progress_.remaining_at(now).count());
    }
  }
  if (!feeds_.empty()) {
    live.mutable_attempt()->mutable_now()->set_at_s(Seconds(now - run_began_).count());
    live.mutable_attempt()->set_timed(stage_ == v1::STAGE_MEASURING);
  }
  return live;
}

}  // namespace discobench

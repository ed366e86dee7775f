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
constexpr double saturated_percent = 90;
constexpr int saturated_samples = 2;
constexpr auto first_history_step = 200ms;
constexpr int max_history = 240;
constexpr int max_cpu_history = 60;
constexpr std::size_t max_stragglers = 6;
constexpr std::size_t max_text_bytes = 600;

std::string shortened(std::string_view text) {
  return printable(text.substr(0, max_text_bytes)) + (text.size() > max_text_bytes ? "…" : "");
}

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

LiveBoard::LiveBoard(const v1::Campaign& campaign, const std::vector<v1::Run>& stored, Clock::time_point now)
    : began_(now), reviewed_(now) {
  live_.set_state(v1::Live::STATE_RUNNING);
  for (const v1::Host& host : campaign.hosts()) {
    LiveHost& shown = *live_.add_hosts();
    shown.set_name(host.name());
    shown.set_memory_bytes(static_cast<double>(host.memory_bytes()));
  }
  for (const v1::Run& run : stored) {
    open_attempt(run);
    judge_outcome(run);
  }
  open_attempt({});
}

void LiveBoard::set_progress(const CampaignProgress& progress, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  live_.set_runs(static_cast<std::uint32_t>(progress.runs));
  live_.set_runs_done(static_cast<std::uint32_t>(progress.runs_done));
  due_.reset();
  if (progress.remaining) {
    due_ = now + to_duration(progress.remaining->count());
  }
}

void LiveBoard::open_attempt(const v1::Run& run) {
  run_id_ = run.id();
  for (auto& [kind, problem] : problems_) {
    problem.set_current(false);
  }
}

void LiveBoard::begin_run(const v1::Campaign& campaign, const v1::Run& run, Clock::time_point now) {
  const v1::Settings& settings = point_of(campaign, run).settings();
  const std::lock_guard lock(mutex_);
  open_attempt(run);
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
  attempt.set_settings(describe(settings, axes_of(campaign)));
  attempt.set_clock(clock_of(settings));
  attempt.set_slowdown(slowdown_of(as_run(settings, run)));
  attempt.set_timeout_s(real_timeout_s(as_run(settings, run)));
  stage_ = v1::STAGE_PREPARING;
  attempt.set_phase(spelling(stage_));
  attempt.set_participants(settings.participants() + participants_in_groups(settings));
  attempt.mutable_now();
  attempt.add_history();
}

void LiveBoard::enter(v1::Stage stage, Clock::time_point since) {
  const std::lock_guard lock(mutex_);
  stage_ = stage;
  live_.mutable_attempt()->set_phase(spelling(stage));
  if (stage == v1::STAGE_MEASURING && !live_.attempt().has_start_s()) {
    live_.mutable_attempt()->set_start_s(Seconds(since - run_began_).count());
  }
}

void LiveBoard::begin_step(const std::string& label, Clock::time_point from, Clock::time_point return_at) {
  const std::lock_guard lock(mutex_);
  v1::LiveAttempt::Step& step = *live_.mutable_attempt()->add_steps();
  step.set_label(label);
  step.set_from_s(Seconds(from - run_began_).count());
  step.set_return_s(Seconds(return_at - run_began_).count());
}

void LiveBoard::raise(Problem::Kind kind, const std::string& host, const std::string& text) {
  Problem& problem = problems_[kind];
  if (!problem.current()) {
    problem.set_kind(kind);
    problem.set_current(true);
    problem.set_attempts(problem.attempts() + 1);
    problem.set_run(run_id_);
    problem.set_over(false);
    problem.clear_hosts();
  }
  if (!host.empty() && std::ranges::find(problem.hosts(), host) == problem.hosts().end()) {
    problem.add_hosts(host);
  }
  problem.set_text(shortened(text));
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
    raise(Problem::KIND_CRASH, shown.name(),
          fmt::format("{} {}{}{}",
                      crash.server() ? "the discovery server" : fmt::format("participant {}", crash.index()),
                      crash.exit(), crash.last_log().empty() ? "" : "; its last lines: ", crash.last_log()));
  } else if (event.has_stopped()) {
    count_drops(shown, event.stopped().udp_drops());
    feeds_[host].heard.reset();
  } else if (event.has_failure()) {
    shown.set_link(LiveHost::LINK_LOST);
    feeds_[host].heard.reset();
    raise(Problem::KIND_HOST_LOST, shown.name(), event.failure());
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
  shown.set_participants(progress.participants());
  shown.set_servers(progress.servers());
  shown.set_complete(progress.complete());
  if (feed.busy_samples >= saturated_samples) {
    raise(Problem::KIND_SATURATED, shown.name(),
          "the CPU has no time to spare, so the run measures the host too");
  }
  if (progress.start_delay_s() > late_start_s) {
    const auto delay = [](const Feed& one) { return one.progress.start_delay_s(); };
    raise(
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
    tally.set_ready(tally.ready() + progress.ready());
    tally.set_started(tally.started() + progress.started());
    tally.set_complete(tally.complete() + progress.complete());
    tally.set_matches(tally.matches() + static_cast<double>(progress.matches()));
    tally.set_samples_sent(tally.samples_sent() + static_cast<double>(progress.samples_sent()));
    tally.set_samples_received(tally.samples_received() + static_cast<double>(progress.samples_received()));
  }
  attempt.set_participants(std::max(attempt.participants(), participants));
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

void LiveBoard::judge_outcome(const v1::Run& run) {
  if (run.status() == v1::STATUS_INVALID) {
    raise(Problem::KIND_INVALID_RUN, "", run.reason());
  } else if (run.status() == v1::STATUS_INCOMPLETE && run.timed_out()) {
    raise(Problem::KIND_TIMEOUT, "", run.reason());
  } else if (run.status() == v1::STATUS_INCOMPLETE) {
    const auto crash = problems_.find(Problem::KIND_CRASH);
    if (crash == problems_.end() || !crash->second.current()) {
      raise(Problem::KIND_INCOMPLETE_RUN, "", run.reason());
    }
  }
  for (const v1::HostResult& host : run.hosts()) {
    if (run.saturated() && host.cpu_busy_percent() >= saturated_percent) {
      raise(Problem::KIND_SATURATED, host.host(),
            "the CPU had no time to spare, so the run measured the host too");
    }
  }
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
      raise(Problem::KIND_HOST_LOST, host.name(), run.lab_fault().cause());
    }
  }
  judge_outcome(run);
  rank_stragglers();
  feeds_.clear();
  live_.mutable_attempt()->set_phase(spelling(run.status()));
  live_.mutable_attempt()->mutable_now()->set_at_s(Seconds(now - run_began_).count());
}

void LiveBoard::note_lost(std::size_t host) {
  const std::lock_guard lock(mutex_);
  LiveHost& shown = *live_.mutable_hosts(static_cast<int>(host));
  shown.set_link(LiveHost::LINK_LOST);
  const Problem& known = problems_[Problem::KIND_HOST_LOST];
  raise(Problem::KIND_HOST_LOST, shown.name(), known.current() ? known.text() : "its agent does not answer");
}

void LiveBoard::note_recovery() {
  const std::lock_guard lock(mutex_);
  for (LiveHost& host : *live_.mutable_hosts()) {
    host.set_link(host.link() == LiveHost::LINK_LOST ? LiveHost::LINK_IDLE : host.link());
  }
  if (const auto lost = problems_.find(Problem::KIND_HOST_LOST); lost != problems_.end()) {
    lost->second.set_over(true);
  }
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
      raise(Problem::KIND_LATE_HEARTBEAT, live_.hosts(host).name(),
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
  for (const auto& [kind, problem] : problems_) {
    *live.add_problems() = problem;
  }
  if (live.state() == v1::Live::STATE_RUNNING) {
    live.set_elapsed_s(Seconds(now - began_).count());
    if (due_) {
      live.set_remaining_s(std::max(0.0, Seconds(*due_ - now).count()));
    }
  }
  if (!feeds_.empty()) {
    live.mutable_attempt()->mutable_now()->set_at_s(Seconds(now - run_began_).count());
    live.mutable_attempt()->set_timed(stage_ == v1::STAGE_MEASURING);
  }
  return live;
}

}  // namespace discobench

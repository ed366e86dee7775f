// A phase from its beginning to its end: its actions, its goals and its meters.
#include <algorithm>

#include "agent/run/host_run.hpp"
#include "common/error.hpp"
#include "common/figures/timeline.hpp"

namespace discobench {
namespace {

/// Early enough not to hold up an action.
constexpr std::chrono::milliseconds change_reading_lead{10};
constexpr std::size_t longest_load_trail = 4096;

}  // namespace

void HostRun::identify(const v1::Command::Identify& asked) {
  v1::Event event;
  event.mutable_names();
  for (const std::uint32_t index : asked.processes()) {
    if (places_.contains(index)) {
      for (const Member& member : process_of(index).members) {
        event.mutable_names()->add_names(member.counters.name);
      }
    }
  }
  emit_(std::move(event));
}

void HostRun::begin_phase(const v1::Command::Begin& begin) {
  phase_ = &plan_.phases(static_cast<int>(begin.phase()));
  start_ = begin.at_ns() == 0 ? Clock::now() : from_ns(begin.at_ns());
  awaited_from_ = *start_ + std::chrono::nanoseconds(phase_->converged().from_ns());
  if (!first_start_ && !phase_->converged().look_seldom()) {
    const bool changes =
        std::ranges::any_of(plan_.phases(), [](const v1::Phase& one) { return one.converged().lasting(); });
    network_meter_.emplace(common_.interface());
    timeline_.emplace(*start_,
                      to_duration(shortest_interval_s * std::max(1.0, plan_.conditions().slowdown())),
                      sample_of(processes_, false), changes ? 4 * usual_intervals : usual_intervals);
  }
  first_start_ = first_start_.value_or(*start_);
  v1::Readings::OfPhase& snapshots = *snapshots_.add_phases();
  snapshots.set_phase(begin.phase());
  settled_ = !phase_->has_converged();
  schedule_actions();
  if (phase_->has_converged()) {
    matched_ = timed_part_over_ = false;
    load_phase_ = begin.phase();
    freeze_watch_.look_at_children();
  }
  if (phase_->converged().lasting()) {
    begin_change(begin.phase());
  } else if (phase_->has_converged()) {
    load_meter_.emplace(cpu_ns_of(processes_));
    pace_meter_.emplace(gains_of(processes_, *start_), plan_.conditions().slowdown());
  } else if (phase_->measured()) {
    *snapshots.mutable_first() = take_snapshot(processes_, 0, *start_);
  }
  for (const auto& entry : phase_->goals()) {
    process_of(entry.first);  // Refuses one that is not here
  }
  goals_.give(*phase_, begin, processes_);
}

void HostRun::schedule_actions() {
  for (const v1::Action& action : phase_->actions()) {
    if (!ActionKind::all().contains(action.kind_case())) {
      throw bad_input("the plan has an action that this agent does not know");
    }
    const ActionKind* kind = ActionKind::all()[action.kind_case()];
    const Clock::time_point at = *start_ + std::chrono::nanoseconds(action.after_ns());
    for (const std::uint32_t index : action.processes()) {
      RunningProcess& process = process_of(index);
      if (kind->called == ActionKind::Called::ahead) {
        kind->begin(action, process, at);
        continue;
      }
      timers_.emplace(at, [this, kind, &action, &process, at] {
        kind->begin(action, process, at);
        if (change_meter_) {
          change_meter_->acted(at);
        }
      });
    }
  }
}

void HostRun::begin_change(std::uint32_t phase) {
  if (!network_meter_) {
    throw bad_input("only a discovery test can have lasting goals");
  }
  for (const std::uint32_t index : phase_->parting().processes()) {
    if (phase_->parting().for_good() && places_.contains(index)) {
      process_of(index).excused = true;
      if (shared_files_) {
        shared_files_->note(process_of(index).counters().pid);
      }
    }
  }
  first_change_ = first_change_.value_or(*start_);
  change_meter_.emplace(*phase_, phase, *start_, *start_ - *first_start_, processes_);
  load_meter_.reset();
  timers_.emplace(*start_ - change_reading_lead,
                  [this] { change_meter_->begin(processes_, network_bytes()); });
  // The wait for a return would water the load of the recovery down.
  timers_.emplace(awaited_from_, [this] {
    load_meter_.emplace(cpu_ns_of(processes_)).begin();
    pace_meter_.emplace(gains_of(processes_, awaited_from_), plan_.conditions().slowdown());
  });
  timers_.emplace(*start_ + std::chrono::nanoseconds(phase_->converged().least_ns()), [] {});
}

void HostRun::end_change() {
  timers_.clear();
  if (change_meter_) {
    changes_.push_back(
        std::exchange(change_meter_, std::nullopt)->end(processes_, network_bytes(), *first_change_));
  }
}

void HostRun::end_phase(std::int64_t at_ns) {
  timed_part_over_ = true;
  std::erase_if(load_trail_, [&](const auto& reading) { return reading.first < from_ns(at_ns); });
  if (load_meter_ && !load_trail_.empty()) {
    loads_.emplace_back(load_trail_.front().second).set_phase(load_phase_);
    load_meter_.reset();
  }
  load_trail_.clear();
  v1::Snapshot& last = *snapshots_.mutable_phases()->rbegin()->mutable_last() =
      take_snapshot(processes_, at_ns, Clock::time_point::max());
  if (timeline_ && snapshots_.phases_size() == 1) {
    extend_timeline();
    timeline_->end_timed_part(from_ns(last.at_ns()), traffic_in(last));
  }
  for (const RunningProcess& process : processes_) {
    if (change_meter_ && process.start < start_) {
      last.mutable_processes()->erase(process.index());  // Only a newcomer's figures end here
    }
  }
  end_change();
}

void HostRun::extend_timeline(bool last) {
  const auto now = Clock::now();
  if (timeline_ && timeline_->wants_traffic(now)) {
    timeline_->add_traffic(now, {network_bytes(), traffic_of(processes_)});
  }
  if (timeline_ && (last || timeline_->wants_sample(now))) {
    v1::Timeline::Sample sample = sample_of(processes_, last || timeline_->wants_memory(now));
    sample.set_network_bytes(network_bytes());
    timeline_->add_sample(now, std::move(sample));
  }
}

void HostRun::read_load() {
  if (!load_meter_ || !timed_part_over_) {
    return;
  }
  if (!load_meter_->has_begun()) {
    load_meter_.reset();  // A crash came before the start
  } else if (Clock::now() >= load_meter_->earliest_end()) {
    v1::Event event;
    *event.mutable_load() = std::exchange(load_meter_, std::nullopt)->read(cpu_ns_of(processes_));
    event.mutable_load()->set_phase(load_phase_);
    if (held_) {
      emit_(std::move(event));
    } else {
      loads_.push_back(event.load());
    }
  }
}

void HostRun::check_convergence() {
  if (load_meter_ && !load_meter_->has_begun()) {
    load_meter_->begin();
    *snapshots_.mutable_phases()->rbegin()->mutable_first() =
        take_snapshot(processes_, to_ns(*start_), *start_);
  }
  if (by_wire_ && load_meter_ && Clock::now() >= load_meter_->earliest_end()) {
    if (load_trail_.size() == longest_load_trail) {
      load_trail_.pop_front();
    }
    load_trail_.emplace_back(Clock::now(), load_meter_->read(cpu_ns_of(processes_)));
  }
  pace_meter_->add(gains_of(processes_, Clock::now()));
  std::optional<std::uint64_t> last_ns = all_reached_ns(processes_);
  if (change_meter_) {
    change_meter_->reached(last_ns);
  }
  const auto await = [&](const std::optional<std::uint64_t>& ns) {
    last_ns = last_ns && ns ? std::max(last_ns, ns) : std::nullopt;
  };
  for (const v1::Action& action : phase_->actions()) {
    if (const ActionKind::EndedNs ended_ns = ActionKind::all()[action.kind_case()]->ended_ns) {
      std::ranges::for_each(action.processes(),
                            [&](std::uint32_t index) { await(ended_ns(action, process_of(index))); });
    }
  }
  if (const std::int64_t least_ns = to_ns(*start_) + phase_->converged().least_ns(); change_meter_) {
    await(to_ns(Clock::now()) >= least_ns ? std::optional<std::uint64_t>(least_ns) : std::nullopt);
    await(change_meter_->probe_resumed_ns(processes_));
  }
  v1::Event event;
  if (last_ns && !matched_) {
    matched_ = true;
    event.set_matched_ns(static_cast<std::int64_t>(*last_ns));
    emit_(event);
  } else if (!last_ns && matched_ && (change_meter_ || by_wire_)) {
    matched_ = false;
    event.mutable_unmatched();
    emit_(event);
  }
  if (matched_ && !settled_ && are_settled(processes_, !phase_->converged().lasting())) {
    settled_ = true;
    event.mutable_settled();
    emit_(event);
  }
}

}  // namespace discobench

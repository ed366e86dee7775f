#include "agent/run/phase_run.hpp"

#include <algorithm>

#include "agent/run/action.hpp"
#include "common/error.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// Participants time themselves, so the looks at their counters decide only when a phase ends. Each takes a
// core from them, so they thin out as it goes on. The end must come before the checkpoints wrap.
constexpr Clock::duration shortest_look_period = 40ms;
constexpr Clock::duration longest_look_period = 250ms;
// The host's load is taken until the end, which follows the last look, so a late one would water a saturated
// run down.
constexpr int looks_in_time_so_far = 25;

/// Of the first snapshot: early enough not to hold up an action.
constexpr Clock::duration snapshot_lead = 10ms;

}  // namespace

PhaseRun::PhaseRun(const Host& host, const v1::Command::Begin& begin)
    : host_(host),
      phase_(host.plan.phases(static_cast<int>(begin.phase()))),
      start_(from_ns(begin.at_ns())),
      awaited_from_(start_ + nanoseconds(phase_.from_ns())),
      earliest_end_(std::max(awaited_from_, start_ + nanoseconds(phase_.least_ns() + begin.longer_ns()))),
      by_wire_(std::ranges::any_of(host.plan.programs(), [](const v1::Program& program) {
        return is_by_wire(program.configuration());
      })) {
  readings_.set_phase(begin.phase());
  readings_.set_start_ns(begin.at_ns());
  mark_departing();
  schedule_actions();
  schedule_faults();
  announce(begin);
  for (const auto& entry : phase_.goals()) {
    host_.pool.at(entry.first);  // Refuses one that is not here
  }
  if (phase_.renews_goals()) {
    host_.goals.give(phase_, begin, host_.pool.processes());
  }
  schedule_readings();
}

// Only data needs the first phase's instant, and an order wakes its process just ahead of the start.
void PhaseRun::announce(const v1::Command::Begin& begin) {
  v1::Order order;
  order.mutable_phase()->set_number(begin.phase());
  order.mutable_phase()->set_at_ns(begin.at_ns());
  const auto carries_data = [](const Member& member) { return has_data(member.participant); };
  for (RunningProcess& process : host_.pool.processes()) {
    if (host_.plan.takes_accounts() && process.start && !process.removed &&
        (begin.phase() > 0 || std::ranges::any_of(process.members, carries_data))) {
      process.give(order);
    }
  }
}

void PhaseRun::mark_departing() {
  for (RunningProcess& process : host_.pool.processes()) {
    process.departing = false;
  }
  for (const std::uint32_t index : phase_.departing().processes()) {
    if (RunningProcess* process = host_.pool.find(index)) {
      process->departing = true;
      if (phase_.departing().for_good()) {
        if (host_.plan.takes_accounts()) {
          process->inquire(false);
        }
        host_.pool.remove(*process);
      }
    }
  }
}

void PhaseRun::schedule_actions() {
  for (const v1::Action& action : phase_.actions()) {
    if (!ActionKind::all().contains(action.kind_case())) {
      throw bad_input("the plan has an action that this agent does not know");
    }
    const ActionKind* kind = ActionKind::all()[action.kind_case()];
    const Clock::time_point at = start_ + nanoseconds(action.after_ns());
    for (const std::uint32_t index : action.processes()) {
      RunningProcess& process = host_.pool.at(index);
      if (kind->called == ActionKind::Called::ahead) {
        kind->begin(action, process, at);
        continue;
      }
      timers_.emplace(at, [this, kind, &action, &process, at] {
        kind->begin(action, process, at);
        host_.clock.note_stirring();
        note_lateness(run_now() - at);
      });
    }
  }
}

// The network's back end makes them. All that is left is to count no frame that goes nowhere.
void PhaseRun::schedule_faults() {
  for (const v1::Fault& fault : phase_.faults()) {
    if (fault.kind() == v1::STEP_ACTION_OUTAGE) {
      timers_.emplace(start_, [this] { host_.sampler.set_cut_off(true); });
      if (fault.has_for_ns()) {
        timers_.emplace(start_ + nanoseconds(fault.for_ns()), [this] { host_.sampler.set_cut_off(false); });
      }
    }
  }
}

void PhaseRun::schedule_readings() {
  timers_.emplace(start_ - snapshot_lead, [this] { take_first(); });
  const auto prepare = [this] {
    pace_.emplace(awaited_from_, host_.sampler.take(Sampler::Depth::counters),
                  Slowdown(host_.plan.slowdown()));
    // The machine's load makes the lockstep clock slower, and changes no figure.
    if (phase_.figures() == v1::Phase::FIGURES_TIMES && !host_.clock.is_lockstep()) {
      load_.emplace(readings_.phase(), host_.sampler);
    }
  };
  // The wait for a return would water the load of the recovery down.
  phase_.renews_goals() ? void(timers_.emplace(awaited_from_, prepare)) : prepare();
  timers_.emplace(awaited_from_, [this] {
    if (load_) {
      load_->begin();
    }
  });
  timers_.emplace(earliest_end_, [] {});
}

void PhaseRun::take_first() {
  *readings_.mutable_first() = host_.sampler.take_by_process(std::min(run_now(), start_), start_);
}

void PhaseRun::note_lateness(Clock::duration late) {
  readings_.set_lateness_ns(std::max(readings_.lateness_ns(), late.count()));
}

void PhaseRun::run_timers() {
  while (!timers_.empty() && timers_.begin()->first <= run_now()) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

// A goal after the first, or one by the wire, can cease to hold.
bool PhaseRun::is_watching() const {
  return !settled_ || (!readings_.has_last() && (phase_.renews_goals() || by_wire_));
}

Clock::time_point PhaseRun::next_duty() const {
  const Clock::time_point timer = timers_.empty() ? Clock::time_point::max() : timers_.begin()->first;
  const Clock::time_point now = run_now();
  if (!is_watching() || now < earliest_end_) {
    return timer;
  }
  const Clock::duration period = phase_.look_seldom()
                                     ? longest_look_period
                                     : std::clamp((now - earliest_end_) / looks_in_time_so_far,
                                                  shortest_look_period, longest_look_period);
  return std::min(timer, now + period);
}

// After an outage, the probe's gap is this phase's, and not the next one's. It gives up on an answer after
// half of the time for the recovery.
std::optional<std::uint64_t> PhaseRun::probe_resumed_ns() {
  if (probe_resumed_ns_ || !phase_.has_departing() || phase_.departing().for_good()) {
    return probe_resumed_ns_.value_or(0);
  }
  std::uint64_t answered_ns = 0;
  for (const RunningProcess& process : host_.pool.processes()) {
    answered_ns = std::max(answered_ns, process.counters().probe.answered_ns.load());
  }
  if (answered_ns == 0 || std::cmp_greater_equal(answered_ns, to_ns(awaited_from_)) ||
      run_now() >= awaited_from_ + (nanoseconds(phase_.timeout_ns() - phase_.from_ns()) / 2)) {
    probe_resumed_ns_ = answered_ns;
  }
  return probe_resumed_ns_;
}

std::optional<std::uint64_t> PhaseRun::converged_ns() {
  std::optional<std::uint64_t> last_ns = all_reached_ns(host_.pool.processes());
  if (!readings_.has_last()) {
    last_ns ? readings_.set_reached_ns(static_cast<std::int64_t>(*last_ns)) : readings_.clear_reached_ns();
  }
  const auto await = [&](const std::optional<std::uint64_t>& ns) {
    last_ns = last_ns && ns ? std::max(last_ns, ns) : std::nullopt;
  };
  for (const v1::Action& action : phase_.actions()) {
    if (const ActionKind::EndedNs ended_ns = ActionKind::all()[action.kind_case()]->ended_ns) {
      std::ranges::for_each(action.processes(),
                            [&](std::uint32_t index) { await(ended_ns(action, host_.pool.at(index))); });
    }
  }
  await(to_ns(earliest_end_));
  await(probe_resumed_ns());
  return last_ns;
}

void PhaseRun::look(Clock::time_point woke) {
  if (pace_ && !readings_.has_last()) {
    pace_->add(host_.sampler.take(Sampler::Depth::counters));
  }
  if (!is_watching() || woke < earliest_end_) {
    return;
  }
  if (by_wire_ && load_) {
    load_->leave_reading();
  }
  const std::optional<std::uint64_t> ns = converged_ns();
  v1::Event event;
  // A busy host's participants are up to a turn ahead of the lockstep clock.
  if (ns && !matched_ && std::cmp_less_equal(*ns, to_ns(run_now()))) {
    matched_ = true;
    event.set_matched_ns(static_cast<std::int64_t>(*ns));
    host_.emit(event);
  } else if (!ns && matched_ && (phase_.renews_goals() || by_wire_) && !readings_.has_last()) {
    matched_ = false;
    event.mutable_unmatched();
    host_.emit(event);
  }
  if (matched_ && !settled_ && are_settled(host_.pool.processes(), start_)) {
    settled_ = true;
    event.mutable_settled();
    host_.emit(event);
  }
}

void PhaseRun::take_last(Clock::time_point at) {
  timers_.clear();
  if (!readings_.has_first()) {
    take_first();  // A crash came before its beginning
  }
  *readings_.mutable_last() = host_.sampler.take_by_process(at, Clock::time_point::max());
  if (load_) {
    load_->end(at);
  }
  for (const RunningProcess& process : host_.pool.processes()) {
    readings_.set_still_ending(readings_.still_ending() + (process.is_ending() ? 1 : 0));
    if (process.start >= start_ && process.counters().started_ns != 0) {
      note_lateness(from_ns(static_cast<std::int64_t>(process.counters().started_ns)) - *process.start);
    }
  }
  if (phase_.renews_goals()) {
    host_.sampler.add_memory(*readings_.mutable_last());
  }
}

void PhaseRun::end(Clock::time_point at) {
  readings_.set_end_ns(to_ns(at));
  take_last(at);
}

void PhaseRun::close() {
  settled_ = true;
  if (!readings_.has_last()) {
    take_last(run_now());
  }
}

std::optional<v1::Pace> PhaseRun::pace() {
  if (!pace_) {
    return std::nullopt;
  }
  pace_->add(host_.sampler.take(Sampler::Depth::counters));
  return pace_->read();
}

}  // namespace discobench

// Each step of a scenario is one phase, with the action at its beginning and the return within it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "manager/plan/plan.hpp"

namespace discobench {
namespace {

class StepPhases {
 public:
  StepPhases(Plan& plan, const v1::Settings& settings)
      : plan_(plan), settings_(settings), due_(plan.participants.size()) {
    for (std::uint32_t group = 0; group < group_count(settings); ++group) {
      const v1::Settings own = settings_of_group(settings, group);
      if (std::isfinite(own.lease())) {
        shortest_lease_s_ = std::min(shortest_lease_s_, own.lease());
        longest_lease_s_ = std::max(longest_lease_s_, own.lease());
        period_s_ = std::max(period_s_, std::min(own.lease(), own.announcement_period()));
      }
    }
    for (const PlannedParticipant& planned : plan.participants) {
      if (planned.first_step == 0) {
        counter_.add(planned.participant);
        for (const v1::Endpoint& endpoint : planned.participant.endpoints()) {
          due_[planned.participant.index()].push_back(endpoint.matches_expected() + endpoint.matches_later());
        }
      }
    }
    // The participants learn to tell their matches by identity, and their memory is read.
    add_lasting("settling", 0)
        .mutable_converged()
        ->set_timeout_ns(to_duration(real_timeout_s(settings)).count());
  }

  void add(std::uint32_t number) {
    PlannedStep& planned = plan_.steps[number - 1];
    const v1::Step& step = step_of(settings_, planned.cycle);
    planned.phase = static_cast<std::uint32_t>(plan_.phases.size());
    v1::Phase& phase = add_lasting(fmt::format("step {}", number), number);
    phase.set_label(describe(step));
    v1::Phase::Converged& end = *phase.mutable_converged();
    end.set_from_ns(step.action() == v1::STEP_ACTION_WAIT ? 0 : real_ns(step.for_s()));
    end.set_least_ns(real_ns(step.for_s() + doubt_after(step)));
    add_action(step, planned, phase);
    add_goals(number, planned, phase);
    add_starts(planned, phase);
    end.set_timeout_ns(end.least_ns() + (phase.parting().awaited() ? real_ns(longest_lease_s_) : 0) +
                       to_duration(real_timeout_s(settings_)).count());
  }

 private:
  [[nodiscard]] std::int64_t real_ns(double seconds) const {
    constexpr double year = 365 * 86400;
    return to_duration(std::min(year, seconds * slowdown_of(settings_))).count();
  }

  v1::Phase& add_lasting(const std::string& name, std::uint32_t number) {
    v1::Phase& phase = plan_.phases.emplace_back();
    phase.set_name(name);
    phase.mutable_converged()->set_lasting(true);
    phase.mutable_converged()->set_participants(static_cast<std::uint32_t>(
        std::ranges::count_if(plan_.participants, [&](const PlannedParticipant& one) {
          return one.first_step <= number && (one.last_step == 0 || one.last_step > number);
        })));
    return phase;
  }

  /// A lease counts from the last announcement that got through, so it can still run out after the return.
  [[nodiscard]] double doubt_after(const v1::Step& step) const {
    const bool in_doubt = step.action() == v1::STEP_ACTION_OUTAGE && step.has_for_s() &&
                          step.for_s() < longest_lease_s_ &&
                          step.for_s() + (2 * period_s_) >= shortest_lease_s_;
    return in_doubt ? period_s_ : 0;
  }

  void add_action(const v1::Step& step, const PlannedStep& planned, v1::Phase& phase) {
    if (planned.victims.empty()) {
      return;
    }
    v1::Action& action = *phase.add_actions();
    v1::Phase::Parting& parting = *phase.mutable_parting();
    parting.set_of_peers(true);
    for (const std::uint32_t process : planned.victims) {
      action.add_processes(plan_.processes[process].front());
      parting.set_of_peers(parting.of_peers() &&
                           plan_.participants[plan_.processes[process].front()].participant.server());
    }
    *parting.mutable_processes() = action.processes();
    parting.set_awaited(!step.has_for_s());
    parting.set_for_good(step.action() != v1::STEP_ACTION_OUTAGE || !step.has_for_s());
    if (step.action() == v1::STEP_ACTION_CRASH) {
      action.mutable_kill();
    } else if (step.action() == v1::STEP_ACTION_LEAVE) {
      action.mutable_leave();
    } else if (v1::Action::Outage& outage = *action.mutable_outage(); step.has_for_s()) {
      outage.set_for_ns(real_ns(step.for_s()));
    }
  }

  void add_goals(std::uint32_t number, const PlannedStep& planned, v1::Phase& phase) {
    for (const PlannedParticipant& one : plan_.participants) {
      if (one.first_step == number || one.last_step == number) {
        counter_.add(one.participant, one.first_step == number ? 1 : -1);
      }
    }
    const bool as_before = step_of(settings_, planned.cycle).has_for_s();
    for (PlannedParticipant& one : plan_.participants) {
      const bool is_new = one.first_step == number;
      const bool stays = one.first_step < number && (one.last_step == 0 || one.last_step > number);
      std::vector<std::uint32_t>& due = due_[one.participant.index()];
      for (int place = 0; (is_new || (stays && !as_before)) && place < one.participant.endpoints_size();
           ++place) {
        v1::Endpoint& endpoint = *one.participant.mutable_endpoints(place);
        const std::uint32_t matches = counter_.matches_of(endpoint);
        if (is_new) {
          endpoint.set_matches_expected(due.emplace_back(matches));
          endpoint.clear_matches_later();
        } else if (std::exchange(due[place], matches) != matches) {
          v1::Goal& goal = (*phase.mutable_goals())[one.participant.index()];
          goal.set_peers(1);
          (*goal.mutable_matches())[place] = matches;
        }
      }
    }
  }

  void add_starts(const PlannedStep& planned, v1::Phase& phase) {
    v1::Phase::Converged& end = *phase.mutable_converged();
    for (const std::uint32_t process : planned.newcomers) {
      const std::vector<std::uint32_t>& members = plan_.processes[process];
      v1::Action& start = *phase.add_actions();
      start.mutable_start();
      start.add_processes(members.front());
      start.set_after_ns(end.from_ns() + plan_.participants[members.front()].participant.start_offset_ns());
      end.set_least_ns(std::max(end.least_ns(), start.after_ns()));
      for (const std::uint32_t index : members) {
        plan_.participants[index].phase = planned.phase;
      }
    }
  }

  Plan& plan_;
  const v1::Settings& settings_;
  MatchCounter counter_;
  std::vector<std::vector<std::uint32_t>> due_;  // The matches of each participant's endpoints
  // Over the groups whose leases can run out.
  double shortest_lease_s_ = infinity;
  double longest_lease_s_ = 0;
  double period_s_ = 0;
};

}  // namespace

void add_step_phases(Plan& plan, const v1::Settings& settings) {
  if (plan.steps.empty()) {
    return;
  }
  StepPhases phases(plan, settings);
  for (std::uint32_t number = 1; number <= plan.steps.size(); ++number) {
    phases.add(number);
  }
}

}  // namespace discobench

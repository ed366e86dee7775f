#include "manager/plan/phases.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "common/modelled_time.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/living.hpp"
#include "manager/plan/data.hpp"
#include "manager/plan/matches.hpp"
#include "manager/plan/paths.hpp"

namespace discobench {
namespace {

/// Long enough for the initial announcements and the first heartbeats of both libraries to be over.
constexpr ModelledTime pause_after_discovery{1.5};

class PhasePlanner {
 public:
  PhasePlanner(Plan& plan, const v1::Settings& settings)
      : plan_(plan),
        slowdown_(slowdown_of(settings)),
        timeout_ns_(to_duration(settings.timeout()).count()),
        served_(has_servers(settings)),
        by_wire_(is_by_wire(settings)),
        drain_ns_(has_data(plan) ? real_ns(drain_of(settings)) : 0),
        counters_(plan.domains.size()),
        due_(plan.participants.size()) {
    for (std::uint32_t group = 0; group < group_count(settings); ++group) {
      const v1::Settings own = settings_of_group(settings, group);
      if (std::isfinite(own.lease())) {
        shortest_lease_ = std::min(shortest_lease_, ModelledTime(own.lease()));
        longest_lease_ = std::max(longest_lease_, ModelledTime(own.lease()));
        period_ = std::max(period_, ModelledTime(std::min(own.lease(), own.announcement_period())));
      }
    }
  }

  /// The timeout counts from the last start.
  void add_discovery() {
    v1::Phase& phase = add("discovery");
    phase.set_starts_loss(plan_.network.loss() > 0);
    phase.set_timeout_ns(add_starts(phase) + timeout_ns_);
    for (const PlannedParticipant& one : plan_.participants) {
      if (one.phase == 0) {
        if (!plan_.steps.empty()) {
          counters_[one.domain].add(one.participant);
        }
        for (const v1::Endpoint& endpoint : one.participant.endpoints()) {
          plan_.matches += due_[one.participant.index()].emplace_back(endpoint.matches_expected());
        }
      }
    }
  }

  /// The last repeats die down, the participants learn to tell their matches by identity, and their memory is
  /// read.
  void add_pause() {
    v1::Phase& phase = add("pause");
    phase.set_figures(v1::Phase::FIGURES_NONE);
    phase.set_least_ns(real_ns(pause_after_discovery));
    phase.set_plus_last_phase(true);
    phase.set_timeout_ns(phase.least_ns() + timeout_ns_);
  }

  void add_step(const PlannedStep& planned) {
    const v1::Step& step = planned.step;
    const ModelledTime away(step.for_s());
    v1::Phase& phase = add(planned.name);
    phase.set_step(planned.number);
    if (planned.number > 0) {
      phase.set_label(describe(step));
    } else if (step.action() == v1::STEP_ACTION_WAIT) {
      phase.set_figures(v1::Phase::FIGURES_COSTS);
    }
    phase.set_from_ns(step.action() == v1::STEP_ACTION_WAIT ? 0 : real_ns(away));
    add_action(planned, phase);
    add_goals(planned, phase);
    phase.set_least_ns(std::max(real_ns(away + doubt_after(step)), add_starts(phase)));
    phase.set_timeout_ns(phase.least_ns() + (phase.departing().awaited() ? real_ns(longest_lease_) : 0) +
                         timeout_ns_);
  }

 private:
  [[nodiscard]] std::int64_t real_ns(ModelledTime span) const { return slowdown_.real(span).count(); }
  [[nodiscard]] std::uint32_t place() const { return static_cast<std::uint32_t>(plan_.phases.size()) - 1; }

  v1::Phase& add(const std::string& name) {
    v1::Phase& phase = plan_.phases.emplace_back();
    phase.set_name(name);
    phase.set_renews_goals(place() > 0);
    phase.set_drain_ns(drain_ns_);
    for (const PlannedParticipant& one : plan_.participants) {
      if (by_wire_ && phase.renews_goals() && one.is_there_after(place())) {
        count_in(*phase.mutable_living(), one.participant);
      }
    }
    return phase;
  }

  /// Of the processes that the last phase starts, each at its offset from the return. Gives the last instant.
  std::int64_t add_starts(v1::Phase& phase) {
    std::map<std::int64_t, std::vector<std::uint32_t>> by_instant;
    for (std::uint32_t process = 0; process < plan_.processes.size(); ++process) {
      if (const PlannedParticipant& first = plan_.first_of(process); first.phase == place()) {
        by_instant[phase.from_ns() + first.start_offset.count()].push_back(first.participant.index());
      }
    }
    for (const auto& [after_ns, processes] : by_instant) {
      v1::Action& action = *phase.add_actions();
      action.mutable_processes()->Assign(processes.begin(), processes.end());
      action.set_after_ns(after_ns);
      action.mutable_start();
    }
    return by_instant.empty() ? 0 : by_instant.rbegin()->first;
  }

  /// A lease counts from the last announcement that got through, so it can still run out after the return.
  [[nodiscard]] ModelledTime doubt_after(const v1::Step& step) const {
    const ModelledTime away(step.for_s());
    if (step.action() == v1::STEP_ACTION_READDRESS) {  // Nobody is told, so only a lease shows it
      return ModelledTime(std::max(0.0, longest_lease_.seconds() - away.seconds())) + (period_ * 2);
    }
    const bool in_doubt = is_network_fault(step.action()) && step.has_for_s() && away < longest_lease_ &&
                          away + (period_ * 2) >= shortest_lease_;
    return in_doubt ? period_ : ModelledTime();
  }

  /// Hosts that take a while to move are cut off meanwhile.
  void add_faults(const v1::Step& step, const std::set<std::uint32_t>& hosts, v1::Phase& phase) {
    const auto add = [&](v1::StepAction kind) -> v1::Fault& {
      v1::Fault& fault = *phase.add_faults();
      fault.set_kind(kind);
      fault.mutable_hosts()->Assign(hosts.begin(), hosts.end());
      return fault;
    };
    const bool moves = step.action() == v1::STEP_ACTION_READDRESS;
    if (moves) {
      add(step.action());
      std::ranges::copy_if(hosts, RepeatedFieldBackInserter(phase.mutable_hosts_to_reach()),
                           [&](std::uint32_t host) { return needs_the_site(plan_, host, place()); });
    }
    if (step.has_for_s()) {
      add(moves ? v1::STEP_ACTION_OUTAGE : step.action()).set_for_ns(phase.from_ns());
    } else if (!moves) {
      add(step.action());
    }
  }

  void add_action(const PlannedStep& planned, v1::Phase& phase) {
    if (planned.victims.empty()) {
      return;
    }
    const v1::Step& step = planned.step;
    v1::Phase::Departure& departing = *phase.mutable_departing();
    departing.set_of_peers(true);
    std::set<std::uint32_t> hosts;
    for (const std::uint32_t process : planned.victims) {
      const PlannedParticipant& first = plan_.first_of(process);
      departing.add_processes(first.participant.index());
      departing.set_of_peers(departing.of_peers() && first.participant.server());
      hosts.insert(plan_.site[first.host].uplink);
    }
    departing.set_awaited(!comes_back(step));
    departing.set_for_good(!is_network_fault(step.action()) || !comes_back(step));
    if (is_network_fault(step.action())) {
      add_faults(step, hosts, phase);
      return;
    }
    v1::Action& action = *phase.add_actions();
    *action.mutable_processes() = departing.processes();
    step.action() == v1::STEP_ACTION_CRASH ? void(action.mutable_kill()) : void(action.mutable_leave());
  }

  void add_goals(const PlannedStep& planned, v1::Phase& phase) {
    for (const PlannedParticipant& one : plan_.participants) {
      if (one.phase == place() || one.last_phase == place()) {
        counters_[one.domain].add(one.participant, one.phase == place() ? 1 : -1);
      }
    }
    const bool as_before = comes_back(planned.step);
    // `late_joiners` are awaited as the first ones are: until all have authenticated each other.
    const bool of_key = planned.number == 0 && !as_before;
    plan_.matches = of_key ? 0 : plan_.matches;
    for (PlannedParticipant& one : plan_.participants) {
      if (one.phase == place() || (one.is_there_after(place()) && !as_before)) {
        count_again(one, phase);
      }
      if (of_key && one.is_there_after(place())) {
        const std::vector<std::uint32_t>& due = due_[one.participant.index()];
        plan_.matches = std::accumulate(due.begin(), due.end(), plan_.matches);
        if (!served_ && one.phase < place()) {
          (*phase.mutable_goals())[one.participant.index()].set_peers(
              counters_[one.domain].view_of(one.participant).participants - 1);
        }
      }
    }
  }

  /// A newcomer's matches are its first goal, and another's are a new one where they change.
  void count_again(PlannedParticipant& one, v1::Phase& phase) {
    std::vector<std::uint32_t>& due = due_[one.participant.index()];
    due.resize(one.participant.endpoints_size());
    const MatchCounter::View& view = counters_[one.domain].view_of(one.participant);
    for (std::uint32_t next = 0; v1::Endpoint & endpoint : *one.participant.mutable_endpoints()) {
      const std::uint32_t matches = view.matches_of(endpoint);
      if (one.phase == place()) {
        endpoint.set_matches_expected(matches);
        one.most_matches[next] = 0;
      } else if (due[next] != matches) {
        (*(*phase.mutable_goals())[one.participant.index()].mutable_matches())[next] = matches;
      }
      one.most_matches[next] = std::max(one.most_matches[next], matches);
      due[next++] = matches;
    }
    if (const std::uint32_t nodes = is_ros_process(one.participant) ? view.nodes : 0; one.phase == place()) {
      one.participant.set_nodes_expected(nodes);
    } else if (nodes > 0) {
      (*phase.mutable_goals())[one.participant.index()].set_nodes(nodes);
    }
  }

  Plan& plan_;
  Slowdown slowdown_;
  std::int64_t timeout_ns_;
  bool served_;
  bool by_wire_;
  std::int64_t drain_ns_;
  std::vector<MatchCounter> counters_;           // For each domain
  std::vector<std::vector<std::uint32_t>> due_;  // The matches of each participant's endpoints
  // Over the groups whose leases can run out.
  ModelledTime shortest_lease_{infinity};
  ModelledTime longest_lease_;
  ModelledTime period_;
};

}  // namespace

void add_phases(Plan& plan, const v1::Settings& settings) {
  PhasePlanner planner(plan, settings);
  planner.add_discovery();
  if (!plan.steps.empty() || has_data(plan)) {
    planner.add_pause();
  }
  for (const PlannedStep& step : plan.steps) {
    planner.add_step(step);
  }
}

}  // namespace discobench

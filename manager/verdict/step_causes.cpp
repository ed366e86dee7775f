#include "manager/verdict/step_causes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "common/figures/numbers.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/cures.hpp"
#include "manager/verdict/gaps.hpp"
#include "manager/verdict/steps.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

v1::Report::Change last_change(const Facts& facts) {
  return change_in(facts, facts.phase()).value_or(v1::Report::Change());
}

std::string still_held(const Facts& facts) {
  const std::uint64_t left = last_change(facts).departing_left();
  if (is_by_wire(facts.settings())) {
    return fmt::format("the leases of those that went had not run out, in {} cases", left);
  }
  return facts.plan.phases[facts.phase()].departing().of_peers()
             ? count_of(left, "client") + " had not dropped the server"
             : fmt::format("the others still held {} of their matches with those that went", left);
}

bool lacks_matches(const Facts& facts, const Verdict& verdict) {
  return verdict.count([&](const v1::ParticipantResult& one) {
    return is_awaited(facts, one) &&
           (one.matches() < one.matches_expected() || one.announcements_unacknowledged() > 0);
  }) > 0;
}

/// Those that the failed step gave an address at which nobody has reached them.
std::string unreached_hosts(const Facts& facts) {
  std::vector<std::string> names;
  for (const std::uint32_t host : facts.plan.phases[facts.phase()].hosts_to_reach()) {
    if (facts.failed_step() != nullptr && facts.network().hosts(static_cast<int>(host)).unreached()) {
      names.push_back(facts.hosts[host].name());
    }
  }
  return join(names, ", ");
}

/// Lines of the scenario, from 1.
using Lines = std::set<std::uint32_t>;

/// Those of the steps so far that meet the condition.
template <typename Condition>
Lines lines_so_far(const Facts& facts, Condition condition) {
  Lines lines;
  for (const PlannedStep& step : facts.plan.steps) {
    if (step.phase <= facts.phase() && condition(step, step.step)) {
      lines.insert(step.cycle.line);
    }
  }
  return lines;
}

template <typename Change>
Cure changing(const Facts& facts, const Lines& lines, Change change) {
  std::vector<v1::Step> steps(facts.settings().steps().begin(), facts.settings().steps().end());
  for (const std::uint32_t line : lines) {
    change(steps[line - 1]);
  }
  return cures::other_steps(facts.settings(), steps);
}

Cure with_action(const Facts& facts, const Lines& lines, v1::StepAction action) {
  return changing(facts, lines, [&](v1::Step& step) { step.set_action(action); });
}

/// Where the failed step is a `readdress`.
Remedy without_moving(const Facts& facts) {
  const auto in_its_place = [&](v1::StepAction action, double usual_s) {
    return changing(facts, {facts.failed_step()->cycle.line}, [&](v1::Step& step) {
      step.set_action(action);
      step.set_for_s(step.has_for_s() ? step.for_s() : usual_s);
    });
  };
  // A count or a share would draw processes, where the move drew hosts.
  return {Cure{"restart its programs after each move, which costs what a crash does"}.with(
              facts.failed_step()->step.has_name() ? in_its_place(v1::STEP_ACTION_CRASH, 1) : Cure()),
          Cure{"let the host keep its address as it roams"}.with(in_its_place(v1::STEP_ACTION_OUTAGE, 0.1))};
}

bool hits_a_server(const Facts& facts, const PlannedStep& step) {
  return std::ranges::any_of(step.victims, [&](std::uint32_t process) {
    return facts.plan.participants[facts.plan.processes[process].front()].participant.server();
  });
}

/// Whether some client's own servers have all gone, where it has not all of the domain's.
bool lacks_its_server(const Facts& facts) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> running;  // By domain and place
  for (const PlannedParticipant& one : facts.plan.participants) {
    if (one.participant.server() && facts.is_due(one.participant.index())) {
      running.emplace(one.domain, one.participant.server_place());
    }
  }
  return std::ranges::any_of(facts.plan.participants, [&](const PlannedParticipant& one) {
    return !one.participant.server() && one.participant.has_servers() &&
           facts.is_due(one.participant.index()) &&
           std::ranges::none_of(one.participant.servers().places(),
                                [&](std::uint32_t place) { return running.contains({one.domain, place}); });
  });
}

/// Has the servers that these lines crash come back only once their clients have noticed.
Cure back_after_the_lease(const Facts& facts, const Lines& lines) {
  constexpr double longest_pause_s = 86400;
  // Over TCP the kernel tells them at once.
  const double pause_s =
      is_tcp(facts.settings().transport()) ? 1 : std::ceil(1.25 * facts.settings().lease()) + 1;
  return pause_s > longest_pause_s ? Cure() : changing(facts, lines, [&](v1::Step& step) {
    step.set_for_s(step.action() == v1::STEP_ACTION_CRASH ? pause_s : 1);
  });
}

/// A further one is spared only if each step names the one that it hits.
Cure spare_server(const Facts& facts) {
  const bool spared = std::ranges::all_of(facts.plan.steps, [&](const PlannedStep& step) {
    const std::string target = replace_all(fold(step.step.name()), "router", "server");
    return !hits_a_server(facts, step) || (target.starts_with("server") && target != "servers");
  });
  return spared ? cures::one_more_server(facts.settings()) : Cure();
}

LikelyCause no_server(const Facts& facts, const Verdict& verdict) {
  const Lines lines = lines_so_far(facts, [&](const PlannedStep& planned, const v1::Step& step) {
    return hits_a_server(facts, planned) && !step.has_for_s();
  });
  return {v1::CAUSE_NO_SERVER,
          "no " + verdict.server_noun +
              " was left, and clients learn of each other's coming and going only from one",
          {back_after_the_lease(facts, lines), spare_server(facts)}};
}

LikelyCause not_noticed(const Facts& facts, const PlannedStep& step) {
  const v1::Settings& settings = facts.settings();
  if (has_any_app(settings)) {
    constexpr double longest_usual_lease_s = 100;
    return {v1::CAUSE_NOT_NOTICED,
            still_held(facts),
            {cures::longer_timeout(settings, ModelledTime(longest_usual_lease_s))}};
  }
  if (!std::isfinite(settings.lease())) {
    return {v1::CAUSE_NOT_NOTICED,
            still_held(facts) + ", whose lease never runs out",
            {cures::lease_of(settings, 5)}};
  }
  const bool crash = step.step.action() == v1::STEP_ACTION_CRASH;
  return {v1::CAUSE_NOT_NOTICED,
          still_held(facts) + ", though their lease of " + format_seconds(settings.lease()) + " had run out",
          {crash ? with_action(facts, {step.cycle.line}, v1::STEP_ACTION_LEAVE) : Cure()}};
}

/// A server keeps its GUID, so only its lease tells a client that it has lost its memory.
std::optional<LikelyCause> quick_restart(const Facts& facts) {
  const v1::Settings& settings = facts.settings();
  double shortest_s = infinity;
  const Lines lines = lines_so_far(facts, [&](const PlannedStep& planned, const v1::Step& step) {
    const bool quick = step.action() == v1::STEP_ACTION_CRASH && step.has_for_s() &&
                       step.for_s() < settings.lease() && hits_a_server(facts, planned);
    shortest_s = quick ? std::min(shortest_s, step.for_s()) : shortest_s;
    return quick;
  });
  const bool one_has_lasted =
      std::ranges::any_of(facts.plan.participants, [&](const PlannedParticipant& one) {
        return one.participant.server() && one.phase == 0 && facts.is_due(one.participant.index());
      });
  if (lines.empty() || is_tcp(settings.transport()) || (one_has_lasted && !settings.server_on_each_host())) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_QUICK_RESTART,
      fmt::format("the server was back after {}, within its lease{}, so its clients never saw it go, and did "
                  "not tell it of themselves again",
                  format_seconds(shortest_s),
                  std::isfinite(settings.lease()) ? " of " + format_seconds(settings.lease()) : ""),
      {cures::lease_of(settings, shortest_s / 2), back_after_the_lease(facts, lines),
       with_action(facts, lines, v1::STEP_ACTION_LEAVE)}};
}

/// With a lease that outlasts every outage, nobody needs to be found again.
Cure lease_past_outages(const v1::Settings& settings) {
  double away_s = 0;
  for (const v1::Step& step : settings.steps()) {
    away_s += step.action() == v1::STEP_ACTION_OUTAGE ? step.for_s() * step.times() : 0;
  }
  const double lease_s = std::ceil(2 * (away_s + (2 * settings.announcement_period())));
  return away_s > 0 && lease_s > settings.lease() ? cures::lease_of(settings, lease_s) : Cure();
}

}  // namespace

std::optional<LikelyCause> lost_address(const Facts& facts, const Verdict& /*verdict*/) {
  const std::string hosts = unreached_hosts(facts);
  if (hosts.empty()) {
    return {};
  }
  return LikelyCause{v1::CAUSE_UNREACHABLE_ADDRESS,
                     "nothing was sent to the new address of " + hosts +
                         ", since the others know only the one that its participants had when they started",
                     without_moving(facts)};
}

std::string why_no_recovery(const Facts& facts, const std::string& shortfall) {
  const PlannedStep* step = facts.failed_step();
  if (step == nullptr) {
    return {};
  }
  const v1::Phase& phase = facts.plan.phases[step->phase];
  const v1::Report::Change change = last_change(facts);
  const bool holds_in_vain = shortfall.empty() && !unreached_hosts(facts).empty();
  const double waited_s =
      modelled_seconds((holds_in_vain ? phase.least_ns() : phase.timeout_ns()) - phase.from_ns(),
                       slowdown_of(facts.settings()));
  const std::string state = change.still_ending() > 0 ? "some were still leaving"
                            : phase.departing().awaited() && change.departing_left() > 0 ? still_held(facts)
                            : holds_in_vain
                                ? "the matches hold, and nothing reaches " + unreached_hosts(facts)
                            : shortfall.empty() ? "the last participant got there after that"
                                                : shortfall;
  return fmt::format("no recovery from {} ({}) in {}{}: {}", phase.name(), phase.label(),
                     format_seconds(waited_s), clock_remark(facts.settings()), state);
}

std::optional<LikelyCause> step_blocked(const Facts& facts, const Verdict& verdict) {
  const PlannedStep* step = facts.failed_step();
  if (step == nullptr) {
    return {};
  }
  const v1::Settings& settings = facts.settings();
  const v1::Report::Change change = last_change(facts);
  if (change.still_ending() > 0) {
    return LikelyCause{v1::CAUSE_STUCK_LEAVING,
                       fmt::format("the library had not finished deleting its participants in {} of the "
                                   "processes that were to leave",
                                   change.still_ending()),
                       {with_action(facts, {step->cycle.line}, v1::STEP_ACTION_CRASH)}};
  }
  const bool unnoticed = facts.plan.phases[step->phase].departing().awaited() && change.departing_left() > 0;
  std::set<std::uint32_t> served_domains;
  for (const PlannedParticipant& one : facts.plan.participants) {
    if (one.participant.server() && facts.is_due(one.participant.index())) {
      served_domains.insert(one.domain);
    }
  }
  const bool served = served_domains.size() == facts.plan.domains.size() && !lacks_its_server(facts);
  if (has_servers(settings) && !served && !facts.plan.phases[step->phase].departing().of_peers()) {
    return no_server(facts, verdict);
  }
  return unnoticed ? std::optional(not_noticed(facts, *step)) : std::nullopt;
}

std::optional<LikelyCause> not_rediscovered(const Facts& facts, const Verdict& verdict) {
  if (facts.failed_step() == nullptr || !lacks_matches(facts, verdict)) {
    return {};
  }
  if (std::optional<LikelyCause> found = quick_restart(facts)) {
    return found;
  }
  const v1::Settings& settings = facts.settings();
  const auto [of_strangers, of_known] = missing_by_acquaintance(facts, verdict);
  std::vector<std::string> evidence;
  if (of_strangers > 0) {
    evidence.push_back(
        fmt::format("{} of the missing matches are with participants that had not been found", of_strangers));
  }
  if (of_known > 0) {
    evidence.push_back(fmt::format(
        "{} of the missing matches are with participants that had been found, but whose endpoints had not",
        of_known));
  }
  const bool restarted = std::ranges::any_of(facts.plan.participants, [&](const PlannedParticipant& one) {
    return one.participant.server() && one.phase > 0 && facts.is_due(one.participant.index());
  });
  if (restarted) {
    evidence.emplace_back("a restarted server knows only of the clients that have told it again");
  }
  if (facts.secure() && verdict.count(&v1::ParticipantResult::authentications_failed) > 0) {
    evidence.emplace_back("handshakes failed");
  }
  if (facts.failed_step()->step.action() == v1::STEP_ACTION_READDRESS && !evidence.empty()) {
    return LikelyCause{v1::CAUSE_NOT_REDISCOVERED, join(evidence, "; "), without_moving(facts)};
  }
  const bool after_outage = facts.failed_step()->step.action() == v1::STEP_ACTION_OUTAGE;
  // Waiting does not help where one side has kept a peer that dropped it.
  const bool one_sided = of_known > of_strangers;
  if (one_sided && after_outage) {
    evidence.emplace_back("one side dropped a peer that kept it, and so was not sent its endpoints again");
  }
  constexpr double longest_back_off_s = 60;
  const double patience_s =
      is_tcp(settings.transport()) ? longest_back_off_s : 3 * settings.announcement_period();
  return LikelyCause{v1::CAUSE_NOT_REDISCOVERED,
                     evidence.empty() ? "it had stopped gaining matches" : join(evidence, "; "),
                     {after_outage ? lease_past_outages(settings) : Cure(),
                      !one_sided && own_timeout(settings).seconds() < patience_s
                          ? cures::longer_timeout(settings, ModelledTime(patience_s))
                          : Cure()}};
}

}  // namespace discobench

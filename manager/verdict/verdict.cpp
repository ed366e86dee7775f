#include "manager/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/figures/timeline.hpp"
#include "common/schema/keys.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "manager/verdict/diagnosis.hpp"
#include "manager/verdict/exchange_checks.hpp"
#include "manager/verdict/load.hpp"
#include "manager/verdict/model_checks.hpp"
#include "manager/verdict/step_causes.hpp"
#include "manager/verdict/steps.hpp"
#include "manager/verdict/symptoms.hpp"
#include "manager/verdict/topics.hpp"
#include "manager/verdict/waits.hpp"
#include "manager/verdict/warnings.hpp"
#include "manager/verdict/wire_causes.hpp"
#include "manager/verdict/withheld.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

// An agent that stands still for less than both of these has not changed the figures by much.
constexpr double harmless_freeze_s = 0.25;
constexpr double harmless_freeze_share = 0.05;

void collect_hosts(const Facts& facts, v1::Run& run) {
  std::set<int> agreements;
  const std::vector<std::optional<MachineLoad>> loads = machine_loads(facts);
  for (int index = 0; index < facts.seen.hosts_size(); ++index) {
    const v1::Observation::Host& host = facts.seen.hosts(index);
    v1::HostResult& result = *run.add_hosts() = host.result();
    result.set_host(facts.hosts[index].name());
    if (facts.hosts[index].has_cpu_quota_cores()) {
      result.set_cpu_quota_cores(facts.hosts[index].cpu_quota_cores());
    }
    if (const std::optional<MachineLoad>& load = loads[index]) {
      result.set_cpu_busy_percent(load->percent(load->busy_cores));
      result.set_cpu_others_percent(load->percent(load->other_cores));
      result.set_cpu_throttled_s(load->throttled_s);
      run.set_saturated(run.saturated() || load->saturated() || load->starved());
    }
    agreements.insert(host.report().key_agreements().begin(), host.report().key_agreements().end());
  }
  run.mutable_key_agreements()->Assign(agreements.begin(), agreements.end());
  add_model_figures(facts, run);
}

/// Whether it got there only between the deadline and the hold.
bool is_late(const Facts& facts, const PlannedParticipant& planned, const Result& result) {
  return slowdown_of(facts.settings()).real(ModelledTime(result.discovery_time_s())) + planned.start_offset >
         std::chrono::nanoseconds(facts.plan.phases[planned.phase].timeout_ns());
}

void withdraw_completion(Result& result) {
  for (const Metric& metric : metrics()) {
    if (metric.over == Over::measured && metric.options.window() == v1::Metric::UNTIL_COMPLETE) {
      assign(result, metric.field, {});
    }
  }
  result.clear_discovery_time_s();
  result.set_complete(false);
}

std::vector<Result> collect_participants(const Facts& facts) {
  std::vector<Result> results(facts.plan.participants.size());
  for (const v1::Observation::Host& host : facts.seen.hosts()) {
    for (const Result& reported : host.report().participants()) {
      if (reported.index() < results.size()) {
        results[reported.index()] = reported;
      }
    }
  }
  for (const v1::Crash& crash : facts.seen.crashes()) {
    if (crash.index() < results.size()) {  // It may have ended after its host was read
      results[crash.index()].set_exit(crash.exit());
    }
  }
  for (const PlannedParticipant& planned : facts.plan.participants) {
    Result& result = results[planned.participant.index()];
    result.set_index(planned.participant.index());
    result.set_host(facts.hosts[planned.host].name());
    result.set_role(planned.role);
    result.set_process(facts.plan.processes[planned.process].front());
    if (!planned.participant.server()) {
      result.set_group(group_name(facts.settings(), planned.group));
    }
    if (planned.robot > 0) {
      result.set_robot(planned.robot);
    }
    if (!planned.computer.empty()) {
      result.set_computer(planned.computer);
    }
    if (!planned.node.empty()) {
      result.set_node(planned.node);
    }
    if (const PlannedStep* step = facts.plan.step_in(planned.phase)) {
      result.set_started_in_step(step->number);
    }
    if (planned.phase <= facts.phase() && !facts.is_due(result.index())) {
      result.set_ended_in_step(facts.plan.step_in(planned.last_phase)->number);
    }
    if (has_any_app(facts.settings())) {
      result.clear_library_discovery_time_s();  // The plan does not know an app's endpoints
    }
    if (!is_awaited(facts, result)) {
      continue;
    }
    if (is_late(facts, planned, result) || !has_authenticated(facts, result)) {
      withdraw_completion(result);
    } else if (result.matches() < result.matches_expected()) {
      result.set_complete(false);
    }
  }
  return results;
}

void add_up(const Facts& facts, Verdict& verdict) {
  double bytes = 0;
  for (const Result& one : verdict.participants) {
    verdict.run.set_peers_lost(verdict.run.peers_lost() + one.peers_lost());
    verdict.run.set_matches_lost(verdict.run.matches_lost() + one.matches_lost());
    bytes += facts.plan.participants[one.index()].phase == 0 ? one.bytes_sent_total() : 0;
  }
  for (Result& one : verdict.participants) {
    if (!is_exchange(facts.settings().test()) && facts.plan.participants[one.index()].phase == 0 &&
        one.has_bytes_sent_total() && bytes > 0) {
      one.set_traffic_share_percent(100 * one.bytes_sent_total() / bytes);
    }
  }
}

/// The figures of the whole system, and its intervals.
v1::SystemResult add_up_hosts(const Facts& facts, Verdict& verdict) {
  std::vector<HostTimeline> timelines;
  for (int host = 0; host < facts.seen.hosts_size(); ++host) {
    const v1::Timeline& timeline = facts.seen.hosts(host).report().timeline();
    timelines.push_back({facts.hosts[host].name(), &timeline});
    if (!timeline.network_bytes().empty()) {
      verdict.run.mutable_hosts(host)->set_network_bytes(*timeline.network_bytes().rbegin());
    }
  }
  verdict.intervals = intervals_of(timelines, slowdown_of(facts.settings()));
  v1::SystemResult system = network_figures(timelines, slowdown_of(facts.settings()));
  for (const Result& one : verdict.participants) {
    system.set_system_bytes_sent(system.system_bytes_sent() +
                                 (one.has_started_in_step() ? 0 : one.bytes_sent_total()));
  }
  add_probe_figures(facts, system);
  if (facts.seen.model().machine_speed() > 0) {
    system.set_machine_speed(facts.seen.model().machine_speed());
  }
  return system;
}

/// Whether matches between processes came about, and yet no process received a datagram.
bool has_bypassed_the_tap(const Facts& facts, const Verdict& verdict) {
  const bool may_do_without =
      facts.settings().transport() == v1::TRANSPORT_UDP4_PLUS_SHM || facts.plan.processes.size() == 1;
  return !may_do_without && verdict.count([](const Result& one) {
    return is_among_first(one) && !is_sibling(one) &&
           (!one.has_discovery_time_s() || one.bytes_received_total() > 0 || one.bytes_received() > 0);
  }) == 0;
}

std::string describe_crash(const Facts& facts, const Verdict& verdict) {
  const v1::Crash& crash = facts.seen.crashes(0);
  std::string text = name_of(verdict, crash.index()) + " " + crash.exit();
  if (const std::size_t ended = verdict.count(has_exited); ended > 1) {
    text += fmt::format(", and {} more ended", ended - 1);
  }
  return text +
         (crash.last_log().empty() ? "" : "; its last lines: " + replace_all(crash.last_log(), "\n", " | "));
}

std::string describe_freeze(const Facts& facts, const Verdict& verdict) {
  std::string text;
  double longest = 0;
  for (int host = 0; host < facts.seen.hosts_size(); ++host) {
    const v1::Report& report = facts.seen.hosts(host).report();
    const double timed_s = report.loads().empty() ? 0 : report.loads(0).span_s();
    for (const v1::Freeze& freeze : report.freezes()) {
      // The lockstep clock waits for an agent.
      const bool harmless = !freeze.has_index() &&
                            (is_modelled(facts.settings()) ||
                             freeze.seconds() < std::max(harmless_freeze_s, harmless_freeze_share * timed_s));
      if (!harmless && (text.empty() || freeze.seconds() > longest)) {
        longest = freeze.seconds();
        text = freeze.has_index()
                   ? fmt::format("{} was frozen for about {}: a signal stopped it",
                                 name_of(verdict, freeze.index()), format_seconds(longest))
                   : fmt::format(
                         "{} was frozen for about {}: its agent was stopped, or its container or "
                         "machine was paused",
                         facts.hosts[host].name(), format_seconds(longest));
      }
    }
  }
  return text;
}

std::string describe_foreigners(const Facts& facts, const Verdict& verdict) {
  std::set<std::uint64_t> ours;
  for (const v1::Observation::Host& host : facts.seen.hosts()) {
    for (const v1::Report::WireNames& names : host.report().wire_names()) {
      ours.insert(names.spoken().begin(), names.spoken().end());
    }
  }
  std::set<std::uint64_t> foreign;
  std::vector<std::string> hearers;
  for (int host = 0; host < facts.seen.hosts_size(); ++host) {
    bool heard = false;
    for (const std::uint64_t name : facts.seen.hosts(host).report().heard()) {
      if (!ours.contains(name)) {
        foreign.insert(name);
        heard = true;
      }
    }
    if (heard) {
      hearers.push_back(facts.hosts[host].name());
    }
  }
  // Hosts report one after the other, so a participant that had not yet spoken may be heard later.
  if (foreign.size() <= verdict.count([](const Result& one) { return one.bytes_sent_total() == 0; }) &&
      verdict.count([](const Result& one) { return !one.complete(); }) > 0) {
    return {};
  }
  return foreign.empty() ? ""
                         : fmt::format("{} joined the domain, heard on {}",
                                       count_of(foreign.size(), "foreign participant"), join(hearers, ", "));
}

/// Its figures would stand under the version that the campaign began with.
std::string describe_changed_library(const Facts& facts) {
  for (int index = 0; index < facts.seen.hosts_size(); ++index) {
    const v1::Library& loaded = facts.seen.hosts(index).library();
    const auto& known = facts.hosts[index].testapps();
    if (!loaded.vendor().empty() && !known.empty() && std::ranges::none_of(known, [&](const auto& testapp) {
          return testapp.second.library().SerializeAsString() == loaded.SerializeAsString();
        })) {
      return "the libraries on " + facts.hosts[index].name() + " have changed since the campaign began";
    }
  }
  return {};
}

std::string why_invalid(const Facts& facts, const Verdict& verdict) {
  const v1::Settings& settings = facts.settings();
  for (const v1::Crash& crash : facts.seen.crashes()) {
    if (crash.unmeasurable()) {
      return name_of(verdict, crash.index()) +
             " cannot be measured: " + replace_all(crash.last_log(), "\n", " | ");
    }
  }
  if (!facts.seen.crashes().empty()) {
    if (std::ranges::any_of(verdict.run.hosts(), &v1::HostResult::oom_kills)) {
      return "memory ran out: " + describe_crash(facts, verdict);
    }
    if (verdict.count(&Result::has_start_delay_s) == 0) {
      return "before the start, " + describe_crash(facts, verdict);
    }
  }
  if (std::string freeze = describe_freeze(facts, verdict); !freeze.empty()) {
    return freeze;
  }
  if (std::string changed = describe_changed_library(facts); !changed.empty()) {
    return changed;
  }
  if (const auto refused = std::ranges::find_if(verdict.participants, &Result::ports_refused);
      refused != verdict.participants.end() && settings.participant_ids() != v1::PARTICIPANT_IDS_AUTO) {
    return fmt::format("another program on {} holds the port of participant {}", refused->host(),
                       refused->index());
  }
  if (is_exchange(settings.test())) {
    if (std::string bypass = why_exchange_invalid(settings, verdict.participants); !bypass.empty()) {
      return bypass;
    }
  } else if (has_bypassed_the_tap(facts, verdict)) {
    return "the participants matched, yet the wire tap saw no datagram: their traffic bypasses it";
  }
  return describe_foreigners(facts, verdict);
}

std::string describe_timeout(const Facts& facts, const Verdict& verdict, const std::string& shortfall) {
  const v1::Settings& settings = facts.settings();
  std::string text = fmt::format("timeout after {} s{}{}", format_number(settings.timeout()),
                                 is_modelled(settings) ? clock_remark(settings) : "",
                                 facts.phase() > 0 ? " of " + facts.plan.phases[facts.phase()].name() : "");
  if (is_slowed(settings)) {
    text += fmt::format(" ({} of emulated time)", format_seconds(own_timeout(settings).seconds()));
  }
  text += ": " + shortfall;
  if (const std::size_t unproved = verdict.count(
          [&](const Result& one) { return is_awaited(facts, one) && !has_authenticated(facts, one); })) {
    text += fmt::format(", and {} had not authenticated all peers", unproved);
  }
  const std::optional<Symptom> pace = progress(facts, verdict);
  return text + (pace ? "; " + pace->evidence : "");
}

std::string why_incomplete(const Facts& facts, const Verdict& verdict) {
  if (!facts.seen.crashes().empty()) {
    return describe_crash(facts, verdict);
  }
  if (is_exchange(facts.settings().test())) {
    if (std::string reason = why_exchange_incomplete(facts.settings(), verdict.participants);
        !reason.empty() && verdict.count(has_lost_matches) == 0) {
      return reason;
    }
  }
  std::size_t awaited = 0;
  std::size_t missing = 0;
  std::uint64_t matches = 0;
  std::uint64_t expected = 0;
  std::size_t lacking_nodes = 0;
  for (const Result& one : verdict.participants) {
    if (is_awaited(facts, one)) {
      ++awaited;
      missing += one.complete() ? 0 : 1;
      matches += one.matches();
      expected += one.matches_expected();
      lacking_nodes += one.nodes() < one.nodes_expected() ? 1 : 0;
    }
  }
  const std::string shortfall =
      fmt::format("{} of {} participants incomplete, {}{}", missing, awaited,
                  is_by_wire(facts.settings()) ? wire_shortfall(facts, verdict)
                                               : fmt::format("with {} of {} matches", matches, expected),
                  matches == expected && lacking_nodes > 0
                      ? fmt::format(", and {} lacked nodes in their graph", lacking_nodes)
                      : "");
  if (facts.failed_step() != nullptr) {
    return why_no_recovery(facts, missing > 0 ? shortfall : "");
  }
  const bool lost_while_waiting = facts.was_waiting() && missing > 0;
  if (facts.seen.timed_out() && !lost_while_waiting) {
    return describe_timeout(facts, verdict,
                            missing > 0 ? shortfall : "the last participant completed after it");
  }
  if (missing == 0) {
    return {};
  }
  if (is_by_wire(facts.settings())) {
    return "discovery went on after it had seemed over: " + shortfall;
  }
  return verdict.count(has_lost_matches) > 0 ? "the matches did not hold until the end: " + shortfall
                                             : describe_timeout(facts, verdict, shortfall);
}

}  // namespace

Verdict judge(v1::Run run, const Facts& facts) {
  run.set_status(v1::STATUS_INVALID);
  run.set_timed_out(facts.seen.timed_out());
  if (const v1::LabFault& fault = facts.seen.lab_fault(); facts.seen.has_lab_fault()) {
    *run.mutable_lab_fault() = fault;
    run.set_reason(fault.host() + (fault.host().empty() ? "" : ": ") + fault.cause());
    return {std::move(run)};
  }
  collect_hosts(facts, run);
  Verdict verdict{std::move(run), collect_participants(facts)};
  if (const auto& all = facts.hosts.front().testapps();
      all.contains(facts.settings().middleware()) &&
      !all.at(facts.settings().middleware()).server_noun().empty()) {
    verdict.server_noun = all.at(facts.settings().middleware()).server_noun();
  }
  add_up(facts, verdict);
  std::ranges::move(results_of_steps(facts), RepeatedFieldBackInserter(verdict.run.mutable_steps()));
  verdict.run.set_reason(why_invalid(facts, verdict));
  verdict.run.set_unmeasurable(std::ranges::any_of(facts.seen.crashes(), &v1::Crash::unmeasurable));
  if (verdict.run.reason().empty()) {
    verdict.run.set_reason(why_model_failed(facts));
  }
  if (const auto reason = why_no_finding(facts, verdict.run); reason && verdict.run.reason().empty()) {
    skip(verdict.run, *reason);
    verdict.run.clear_steps();
    return {std::move(verdict.run)};
  }
  if (verdict.run.reason().empty()) {
    verdict.run.set_reason(why_incomplete(facts, verdict));
    verdict.run.set_status(verdict.run.reason().empty() ? v1::STATUS_COMPLETE : v1::STATUS_INCOMPLETE);
  }
  const bool exchange = is_exchange(facts.settings().test());
  if (verdict.run.status() == v1::STATUS_INCOMPLETE) {
    if (std::optional<v1::Diagnosis> diagnosis = diagnose(facts, verdict)) {
      *verdict.run.mutable_diagnosis() = *std::move(diagnosis);
    }
  }
  for (v1::LogGroup& group : merge_log_groups(facts.seen)) {
    *verdict.run.add_log_groups() = std::move(group);
  }
  if (exchange) {
    attribute_udp_drops(verdict.run, verdict.participants);
  }
  v1::SystemResult system = add_up_hosts(facts, verdict);
  if (!exchange) {
    add_waits(facts, verdict, system);
    verdict.topics = topics_of(facts);
    add_topic_figures(facts, verdict.topics, system);
  }
  withhold_doubtful_figures(facts, verdict, system);
  summarise_run(verdict.run, verdict.participants, facts.settings(), system);
  add_warnings(facts, verdict);
  return verdict;
}

}  // namespace discobench

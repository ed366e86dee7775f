#include "manager/verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/verdict/model_checks.hpp"
#include "manager/verdict/steps.hpp"
#include "manager/verdict/symptoms.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

/// Healthy runs lose a few datagrams too, and mend that at once.
constexpr double telling_share_of_drops = 0.01;
// In a healthy run a server uses a few times a client's CPU time, and a small part of a core.
constexpr double busy_server_ratio = 10;
constexpr double busy_server_cores = 0.2;

/// "3 participants on host1, host2", or nothing if there is none.
template <typename Condition>
std::string those(const Verdict& verdict, Condition condition) {
  std::size_t count = 0;
  std::vector<std::string> hosts;
  for (const Result& one : verdict.participants) {
    if (condition(one)) {
      ++count;
      if (std::ranges::find(hosts, one.host()) == hosts.end()) {
        hosts.push_back(one.host());
      }
    }
  }
  return count == 0 ? ""
                    : count_of(count, "participant") + " on " +
                          (hosts.size() > 3 ? count_of(hosts.size(), "host") : join(hosts, ", "));
}

LikelyCause cause_in(const v1::Obstacle& obstacle) {
  return {obstacle.cause(), obstacle.evidence(), obstacle.remedy()};
}

std::optional<LikelyCause> port_ceiling(const Facts& facts, const Verdict& verdict) {
  // Fast DDS goes on without its ports, and Cyclone DDS refuses to make the participant.
  const std::string who = those(verdict, [](const Result& one) {
    return one.ports_refused() > 0 &&
           (one.ports_bound() < 2 || (!one.exit().empty() && !one.has_enable_time_s()));
  });
  if (who.empty()) {
    return {};
  }
  const auto planned =
      std::ranges::find(facts.point.obstacles(), v1::CAUSE_PORT_CEILING, &v1::Obstacle::cause);
  if (planned == facts.point.obstacles().end()) {
    return LikelyCause{v1::CAUSE_PORT_CEILING, who + " found no free port",
                       "widen the library's range of ports in the QoS, or use `participant_ids: assigned`"};
  }
  return LikelyCause{planned->cause(), who + " found no free port; " + planned->evidence(),
                     planned->remedy()};
}

std::optional<LikelyCause> obstacle(const Facts& facts, const Verdict& verdict) {
  const bool got_past_it = verdict.count([&](const Result& one) {
    return is_awaited(facts, one) && one.matches_expected() > 0 && !one.has_discovery_time_s();
  }) == 0 && !facts.seen.timed_out();
  for (const v1::Obstacle& planned : facts.point.obstacles()) {
    if (planned.cause() != v1::CAUSE_PORT_CEILING &&
        (facts.seen.crashes().empty() ? !got_past_it : planned.may_crash())) {
      return cause_in(planned);
    }
  }
  return {};
}

std::optional<LikelyCause> crash(const Facts& facts, const Verdict& verdict) {
  if (facts.seen.crashes().empty()) {
    return {};
  }
  const v1::Crash& first = facts.seen.crashes(0);
  const auto ended = [](const Result& one) { return !one.exit().empty(); };
  return LikelyCause{v1::CAUSE_CRASH,
                     verdict.count(ended) > 1
                         ? fmt::format("{} {}, and in all {} ended", name_of(verdict, first.index()),
                                       first.exit(), those(verdict, ended))
                         : name_of(verdict, first.index()) + " " + first.exit(),
                     std::string("read its last lines, in `reason` and in its host's log") +
                         (has_any_app(facts.settings()) ? "; an app must run until it is stopped"
                                                        : ", and try a later release of the library")};
}

std::optional<LikelyCause> rejected_credentials(const Facts& facts, const Verdict& verdict) {
  if (const std::string who = those(verdict, [](const Result& one) { return one.datagrams_rejected() > 0; });
      !who.empty()) {
    return LikelyCause{v1::CAUSE_REJECTED_CREDENTIALS, who + " rejected datagrams under the pre-shared key",
                       "look for another run, with another key, in the same domain"};
  }
  // A handshake that fails once and succeeds when it is repeated is no rejection.
  const std::string who = those(verdict, [&](const Result& one) {
    return one.authentications_failed() > 0 && !has_authenticated(facts, one);
  });
  if (who.empty()) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_REJECTED_CREDENTIALS, who + " had handshakes fail",
      "the library's log lines give the reason; check that the hosts' dates are right to within a day"};
}

std::optional<LikelyCause> incompatible_qos(const Facts& facts, const Verdict& verdict) {
  const std::string who =
      those(verdict, [](const Result& one) { return one.incompatible_qos() > 0 && !one.complete(); });
  if (who.empty() || facts.plan.has_incompatible_pairs) {
    return {};
  }
  return LikelyCause{v1::CAUSE_INCOMPATIBLE_QOS, who + " met endpoints whose QoS they cannot match",
                     "make the writers offer what the readers request: reliability, durability, deadline, "
                     "liveliness, ownership"};
}

/// A stream does not say who sent it, so the tap knows only whether anything came.
std::optional<LikelyCause> unconnected(const Facts& facts, const Verdict& verdict) {
  const std::string who = those(verdict, [&](const Result& one) {
    return is_awaited(facts, one) && one.has_bytes_received_total() && one.bytes_received_total() == 0;
  });
  if (who.empty() || facts.failed_step() != nullptr || own_timeout_s(facts.settings()) < announcing_seconds ||
      slow_links(facts, verdict)) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_HOST_CUT_OFF, who + " had no answer from a " + verdict.server_noun,
      fmt::format("let the firewalls pass TCP to port {}", facts.plan.domains.front().servers(0).port())};
}

std::optional<LikelyCause> silent_hosts(const Facts& facts, const Verdict& verdict) {
  if (verdict.run.saturated() && progress(facts, verdict)) {
    return {};  // What the hosts have not heard may still wait in their sockets
  }
  Links links = links_between_hosts(facts.plan, facts.seen);
  if (facts.settings().loss() > 0 && facts.settings().discovery() == v1::DISCOVERY_SERVER) {
    // A server that has lost a client's announcements has no cause to answer it.
    std::erase_if(links.silent,
                  [&](const auto& link) { return links.heard.contains({link.second, link.first}); });
  }
  if (facts.settings().transport() == v1::TRANSPORT_TCP && has_servers(facts.settings())) {
    return unconnected(facts, verdict);
  }
  // All met once before a scenario, and what it has cut off is no fault of the lab's.
  if (links.silent.empty() || facts.failed_step() != nullptr ||
      own_timeout_s(facts.settings()) < announcing_seconds || facts.settings().loss() >= 50 ||
      slow_links(facts, verdict)) {
    return {};
  }
  const v1::Discovery mode = facts.settings().discovery();
  if (links.heard.empty() && (mode == v1::DISCOVERY_MULTICAST || mode == v1::DISCOVERY_STATIC)) {
    return LikelyCause{
        v1::CAUSE_MULTICAST_BLOCKED, "every host sent its announcements, and none heard another host's",
        "use `discovery: unicast` or `server`, or let the switches and firewalls pass 239.255.0.1; "
        "`discobench doctor` shows whether unicast passes"};
  }
  const auto name = [&](std::uint32_t host) { return verdict.run.hosts(static_cast<int>(host)).host(); };
  std::vector<std::string> silences;
  for (std::uint32_t host = 0; host < facts.plan.hosts; ++host) {
    const auto lacks_all = [&](auto end) {
      return std::ranges::find(links.silent, host, end) != links.silent.end() &&
             std::ranges::find(links.heard, host, end) == links.heard.end();
    };
    const bool deaf = lacks_all(&std::pair<std::uint32_t, std::uint32_t>::first);
    const bool unheard = lacks_all(&std::pair<std::uint32_t, std::uint32_t>::second);
    if (deaf || unheard) {
      silences.push_back(name(host) + (!deaf ? " was heard by no other host"
                                             : (unheard ? " heard no other host, and none heard it"
                                                        : " heard no other host")));
    }
  }
  if (silences.empty()) {
    silences.push_back(fmt::format("{} never heard {} ({} in all)", name(links.silent.begin()->first),
                                   name(links.silent.begin()->second),
                                   count_of(links.silent.size(), "silent link")));
  }
  return LikelyCause{
      v1::CAUSE_HOST_CUT_OFF, join(silences, "; "),
      "check the firewall, the routes and the interface for DDS there, with `discobench doctor`"};
}

std::optional<LikelyCause> lost_matches(const Facts& facts, const Verdict& verdict) {
  const std::string who = those(verdict, has_lost_matches);
  if (who.empty() || facts.seen.timed_out()) {
    return {};
  }
  std::string evidence = who + " lost matches after discovery, and had not got them back at the end";
  const std::string apart = host_apart(facts, verdict);
  if (!apart.empty() && !slow_links(facts, verdict)) {
    return LikelyCause{v1::CAUSE_HOST_CUT_OFF,
                       evidence + "; all were between " + apart + " and the other hosts",
                       "check the link of " + apart + ": its participants' leases ran out"};
  }
  if (facts.settings().loss() > 0) {
    evidence += fmt::format("; `loss` dropped {}% of the datagrams", format_number(facts.settings().loss()));
  }
  if (const std::optional<LikelyCause> links = slow_links(facts, verdict);
      links && links->cause != v1::CAUSE_SHORT_TIMEOUT) {
    evidence += "; " + links->evidence;
  }
  return LikelyCause{
      v1::CAUSE_MATCHES_LOST, evidence,
      "a lease runs out when announcements stay away: raise `lease`, or lower `announcement_period`"};
}

std::optional<LikelyCause> injected_loss(const Facts& /*facts*/, const Verdict& verdict) {
  std::uint64_t dropped = 0;
  for (const Result& one : verdict.participants) {
    dropped += one.datagrams_dropped();
  }
  if (dropped == 0) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_LOSS, fmt::format("`loss` dropped {}", count_of(dropped, "datagram")),
      "raise `timeout`, or announce more often: `announcement_period`, `initial_announcements`"};
}

std::optional<LikelyCause> busy_server(const Facts& facts, const Verdict& verdict) {
  const Result* server = nullptr;
  std::vector<double> clients;
  for (const Result& one : verdict.participants) {
    if (one.role() == v1::ROLE_SERVER) {
      server = server == nullptr || one.cpu_s_total() > server->cpu_s_total() ? &one : server;
    } else if (one.has_cpu_s_total()) {
      clients.push_back(one.cpu_s_total());
    }
  }
  // The server's total ends with the first phase.
  if (server == nullptr || clients.empty() || facts.phase() > 0) {
    return {};
  }
  const double ratio = server->cpu_s_total() / median(clients);
  const v1::Settings& settings = facts.settings();
  const double cores =
      server->cpu_s_total() * (is_modelled(settings) ? slowdown_of(settings) / settings.core_speed() : 1) /
      Seconds(std::chrono::nanoseconds(facts.plan.phases[0].converged().timeout_ns())).count();
  if (ratio < busy_server_ratio || cores < busy_server_cores) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_SERVER_LOAD,
      fmt::format("{} used {} of CPU time, {:.0f} times the median client's",
                  name_of(verdict, server->index()), format_seconds(server->cpu_s_total()), ratio),
      "give the server less to relay, with fewer endpoints or `client: plain` in place of `super`, "
      "or space the starts with `stagger`"};
}

std::optional<LikelyCause> quota(const Facts& facts, const Verdict& /*verdict*/) {
  const std::optional<Symptom> found = throttling(facts);
  const auto starved = [](const std::optional<MachineLoad>& load) { return load && load->starved(); };
  if (!found || std::ranges::none_of(machine_loads(facts), starved)) {
    return {};
  }
  return LikelyCause{v1::CAUSE_CPU_QUOTA, found->evidence, found->remedy};
}

std::optional<LikelyCause> neighbours(const Facts& facts, const Verdict& /*verdict*/) {
  const std::optional<Symptom> found = other_load(facts);
  const auto crowded_out = [](const std::optional<MachineLoad>& load) { return load && load->crowded_out(); };
  if (!found || std::ranges::none_of(machine_loads(facts), crowded_out)) {
    return {};
  }
  return LikelyCause{v1::CAUSE_OTHER_LOAD, found->evidence, found->remedy};
}

std::optional<LikelyCause> overflow(const Facts& /*facts*/, const Verdict& verdict) {
  const std::optional<Symptom> drops = kernel_drops(verdict.run);
  if (!drops || drops->size < telling_share_of_drops) {
    return {};
  }
  const bool saturated = verdict.run.saturated();
  return LikelyCause{v1::CAUSE_BUFFER_OVERFLOW,
                     drops->evidence + (saturated ? "; a CPU was saturated too" : ""),
                     drops->remedy + ", or space the starts with `stagger`" +
                         (saturated ? "; on a small machine, use `slowdown`" : "")};
}

std::optional<LikelyCause> saturation(const Facts& /*facts*/, const Verdict& verdict) {
  if (!verdict.run.saturated()) {
    return {};
  }
  const auto& busiest = *std::ranges::max_element(verdict.run.hosts(), {}, &v1::HostResult::cpu_busy_percent);
  return LikelyCause{
      v1::CAUSE_SATURATED_CPU,
      fmt::format("the CPU of {} was {:.0f}% busy", busiest.host(), busiest.cpu_busy_percent()),
      "use more machines or a longer `timeout`, or emulate a faster machine with a larger `slowdown`"};
}

using Cause = std::optional<LikelyCause> (*)(const Facts&, const Verdict&);

std::optional<LikelyCause> first_of(std::initializer_list<Cause> causes, const Facts& facts,
                                    const Verdict& verdict) {
  for (const Cause cause : causes) {
    if (std::optional<LikelyCause> found = cause(facts, verdict)) {
      return found;
    }
  }
  return {};
}

}  // namespace

// The plan and the QoS come before the symptoms, and a cause before its usual effects.
std::optional<LikelyCause> find_blocking_cause(const Facts& facts, const Verdict& verdict) {
  return first_of({port_ceiling, obstacle, crash, blocked_on_the_wire, step_blocked, groups_at_odds,
                   rejected_credentials, incompatible_qos, lost_matches, silent_hosts},
                  facts, verdict);
}

std::optional<LikelyCause> find_slowing_cause(const Facts& facts, const Verdict& verdict) {
  return first_of({slow_links, injected_loss, quota, neighbours, busy_server, overflow, busy_modelled_cores,
                   saturation, groups_unmet},
                  facts, verdict);
}

}  // namespace discobench

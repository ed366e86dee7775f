#include "manager/verdict/blocking_causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <map>

#include "common/program/process.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/paths.hpp"
#include "manager/verdict/gaps.hpp"
#include "manager/verdict/group_causes.hpp"
#include "manager/verdict/load.hpp"
#include "manager/verdict/model_checks.hpp"
#include "manager/verdict/slowing_causes.hpp"
#include "manager/verdict/step_causes.hpp"
#include "manager/verdict/symptoms.hpp"
#include "manager/verdict/wire_causes.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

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
  return {obstacle.cause(), obstacle.evidence(), {{obstacle.remedy()}}};
}

std::optional<LikelyCause> port_ceiling(const Facts& facts, const Verdict& verdict) {
  // Fast DDS goes on without its ports, and Cyclone DDS refuses to make the participant.
  const std::string who = those(verdict, [](const Result& one) {
    return one.ports_refused() > 0 &&
           (one.ports_bound() < 2 || (has_exited(one) && !one.has_enable_time_s()));
  });
  if (who.empty()) {
    return {};
  }
  const auto planned =
      std::ranges::find(facts.point.obstacles(), v1::CAUSE_PORT_CEILING, &v1::Obstacle::cause);
  if (planned == facts.point.obstacles().end()) {
    return LikelyCause{v1::CAUSE_PORT_CEILING,
                       who + " found no free port",
                       {{"widen the library's range of ports in its QoS"}}};
  }
  return LikelyCause{
      planned->cause(), who + " found no free port; " + planned->evidence(), {{planned->remedy()}}};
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

std::string after_a_crash(const Facts& facts, const v1::Crash& first) {
  const bool failed_silently = first.last_log().empty() && (first.exit() == describe_exit(SIGABRT) ||
                                                            first.exit() == describe_exit(SIGSEGV));
  for (const v1::Resolution::Hazard& hazard : facts.point.hazards()) {
    if (failed_silently && hazard.log().empty()) {
      return hazard.remedy() + ", since " + hazard.evidence();
    }
  }
  return std::string("mend what its last lines report, which are in `reason` and in its host's log") +
         (has_any_app(facts.settings()) ? ", and keep an app running until it is stopped" : "");
}

std::optional<LikelyCause> crash(const Facts& facts, const Verdict& verdict) {
  if (facts.seen.crashes().empty()) {
    return {};
  }
  const v1::Crash& first = facts.seen.crashes(0);
  return LikelyCause{v1::CAUSE_CRASH,
                     verdict.count(has_exited) > 1
                         ? fmt::format("{} {}, and in all {} ended", name_of(verdict, first.index()),
                                       first.exit(), those(verdict, has_exited))
                         : name_of(verdict, first.index()) + " " + first.exit(),
                     {{after_a_crash(facts, first)}}};
}

std::optional<LikelyCause> broken_path(const Facts& facts, const Verdict& /*verdict*/) {
  const std::optional<BrokenPath> path = find_broken_path(facts.plan, facts.settings(), facts.hosts);
  return path && path->stalls ? std::optional(LikelyCause{path->cause, path->evidence, path->remedy})
                              : std::nullopt;
}

std::optional<LikelyCause> rejected_credentials(const Facts& facts, const Verdict& verdict) {
  if (const std::string who = those(verdict, [](const Result& one) { return one.datagrams_rejected() > 0; });
      !who.empty()) {
    return LikelyCause{v1::CAUSE_REJECTED_CREDENTIALS,
                       who + " rejected datagrams under the pre-shared key",
                       {{"keep participants with another key, such as another run's, out of the domain"}}};
  }
  // A handshake that fails once and succeeds when it is repeated is no rejection.
  const std::string who = those(verdict, [&](const Result& one) {
    return one.authentications_failed() > 0 && !has_authenticated(facts, one);
  });
  if (who.empty()) {
    return {};
  }
  return LikelyCause{v1::CAUSE_REJECTED_CREDENTIALS,
                     who + " had handshakes fail",
                     {{"mend what the library's log lines say of the certificates, which need the hosts' "
                       "dates to be right to within a day"}}};
}

std::optional<LikelyCause> incompatible_qos(const Facts& facts, const Verdict& verdict) {
  const std::string who =
      those(verdict, [](const Result& one) { return one.incompatible_qos() > 0 && !one.complete(); });
  if (who.empty() || facts.plan.has_incompatible_pairs) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_INCOMPATIBLE_QOS,
      who + " met endpoints whose QoS they cannot match",
      {{"in the QoS, make the writers offer what the readers request: reliability, durability, "
        "deadline, liveliness, ownership"}}};
}

/// A link that is cut or too slow can draw the same words from a library, and is then the cause.
std::optional<LikelyCause> stopped_by_hazard(const Facts& facts, const Verdict& verdict) {
  const std::optional<NoticedSymptom> hazard = logged_hazard(facts);
  if (!hazard || facts.failed_step() != nullptr || has_full_link(verdict.run)) {
    return {};
  }
  return LikelyCause{v1::CAUSE_KNOWN_LIMIT, hazard->evidence, hazard->remedy};
}

/// What is not known beforehand, since it depends on a link.
std::optional<LikelyCause> unrouted(const Facts& facts, const Verdict& verdict) {
  const std::string who = those(verdict, [&](const Result& one) {
    return is_awaited(facts, one) && one.matches_unrouted() > 0 &&
           !is_built_in_qos(settings_of_group(facts.settings(), facts.plan.participants[one.index()].group));
  });
  if (who.empty() || is_gaining(facts) || facts.failed_step() != nullptr || slow_links(facts, verdict)) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_ACCESS_DENIED,
      who + " knew of subscriptions to which Zenoh had no route, as when `access_control` denies their topic",
      {{"allow that in the file's `access_control`"}}};
}

LikelyCause multicast_blocked(const Facts& facts) {
  const v1::Settings& settings = facts.settings();
  const char* group = is_tcp(settings.transport())                 ? "224.0.0.224"
                      : settings.transport() == v1::TRANSPORT_UDP6 ? "IPv6 multicast"
                                                                   : "239.255.0.1";
  Remedy remedy = cures::without_multicast(settings, facts.hosts.front());
  remedy.push_back({fmt::format("let the switches and firewalls pass {}", group)});
  return {
      v1::CAUSE_MULTICAST_BLOCKED,
      std::string("every host sent its announcements, and none heard another host's") +
          (facts.plan.hosts == 2 ? "; if one of the two is cut off altogether, `discobench doctor` shows that"
                                 : ""),
      remedy};
}

/// For Zenoh's scouting, whose senders the tap cannot tell.
bool found_only_own_hosts(const Facts& facts, const Verdict& verdict) {
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> neighbours;
  for (const Result& one : verdict.participants) {
    neighbours[{one.host(), one.domain()}] += facts.is_due(one.index()) ? 1 : 0;
  }
  const auto on_its_host = [&](const Result& one) { return neighbours[{one.host(), one.domain()}]; };
  return verdict.count([&](const Result& one) {
    return facts.is_due(one.index()) && one.peers_found() + one.peers_lost() >= on_its_host(one);
  }) == 0 &&
         verdict.count([&](const Result& one) { return one.peers_expected() >= on_its_host(one); }) > 0;
}

/// A stream does not say who sent it, so the tap knows only whether anything came.
std::optional<LikelyCause> unconnected(const Facts& facts, const Verdict& verdict) {
  const std::string who = those(verdict, [&](const Result& one) {
    return is_awaited(facts, one) && one.has_bytes_received_total() && one.bytes_received_total() == 0;
  });
  if (who.empty() || facts.failed_step() != nullptr ||
      own_timeout(facts.settings()).seconds() < announcing_seconds || slow_links(facts, verdict)) {
    return {};
  }
  return LikelyCause{
      v1::CAUSE_HOST_CUT_OFF,
      who + " had no answer from a " + verdict.server_noun,
      {{fmt::format("let the firewalls pass TCP to port {}", facts.plan.domains.front().servers(0).port())}}};
}

std::optional<LikelyCause> silent_hosts(const Facts& facts, const Verdict& verdict) {
  if ((verdict.run.saturated() || is_crowded_out(facts)) && progress(facts, verdict)) {
    return {};  // What the hosts have not heard may still wait in their sockets
  }
  Links links = links_between_hosts(facts.plan, facts.seen);
  if (facts.settings().loss() > 0 && mechanism_of(facts.settings().discovery()) == v1::DISCOVERY_SERVER) {
    // A server that has lost a client's announcements has no cause to answer it.
    std::erase_if(links.silent,
                  [&](const auto& link) { return links.heard.contains({link.second, link.first}); });
  }
  if (is_tcp(facts.settings().transport()) && has_servers(facts.settings())) {
    return unconnected(facts, verdict);
  }
  // All met once before a scenario, and what it has cut off is no fault of the lab's.
  if (facts.failed_step() != nullptr || own_timeout(facts.settings()).seconds() < announcing_seconds ||
      facts.settings().loss() >= 50 || slow_links(facts, verdict)) {
    return {};
  }
  if (links.silent.empty()) {
    const bool scouts = is_tcp(facts.settings().transport()) && needs_multicast(facts.settings());
    return scouts && found_only_own_hosts(facts, verdict) ? std::optional(multicast_blocked(facts))
                                                          : std::nullopt;
  }
  if (links.heard.empty() && needs_multicast(facts.settings())) {
    return multicast_blocked(facts);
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
  return LikelyCause{v1::CAUSE_HOST_CUT_OFF,
                     join(silences, "; "),
                     {{"let the firewalls and the routes there pass UDP, which `discobench doctor` checks"}}};
}

std::optional<LikelyCause> lost_matches(const Facts& facts, const Verdict& verdict) {
  const std::string who = those(verdict, has_lost_matches);
  if (who.empty() || (facts.seen.timed_out() && !facts.was_waiting())) {
    return {};
  }
  std::string evidence = who + " lost matches after discovery, and had not got them back at the end";
  const std::string apart = host_apart(facts, verdict);
  if (!apart.empty() && !slow_links(facts, verdict)) {
    return LikelyCause{v1::CAUSE_HOST_CUT_OFF,
                       evidence + "; all were between " + apart + " and the other hosts",
                       {{"mend the link of " + apart + ", where the leases ran out"}}};
  }
  if (facts.settings().loss() > 0) {
    evidence += fmt::format("; `loss` dropped {}% of the datagrams", format_number(facts.settings().loss()));
  }
  if (const std::optional<LikelyCause> links = slow_links(facts, verdict);
      links && links->cause != v1::CAUSE_SHORT_TIMEOUT) {
    evidence += "; " + links->evidence;
  }
  // One that outlasts the run cannot run out.
  const double lease_s =
      std::ceil(std::max(10 * facts.settings().lease(),
                         2 * (own_timeout(facts.settings()).seconds() + facts.settings().idle())));
  const Cure longer = cures::lease_of(facts.settings(), lease_s);
  return LikelyCause{v1::CAUSE_MATCHES_LOST,
                     evidence + "; a lease runs out when announcements stay away",
                     {longer.empty() ? Cure{"lengthen the lease in the participants' own QoS"} : longer}};
}

}  // namespace

// The plan and the QoS come before the symptoms, and a cause before its usual effects.
std::optional<LikelyCause> find_blocking_cause(const Facts& facts, const Verdict& verdict) {
  for (const auto cause : {port_ceiling, obstacle, crash, broken_path, lost_address, blocked_on_the_wire,
                           step_blocked, groups_at_odds, rejected_credentials, incompatible_qos,
                           stopped_by_hazard, unrouted, lost_matches, silent_hosts}) {
    if (std::optional<LikelyCause> found = cause(facts, verdict)) {
      return found;
    }
  }
  return {};
}

}  // namespace discobench

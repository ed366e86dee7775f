#include "manager/run/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>

#include "common/slowdown.hpp"
#include "common/text.hpp"
#include "manager/run/gaps.hpp"

namespace discobench {
namespace {

using Result = v1::ParticipantResult;

constexpr std::size_t max_log_groups = 30;
/// Both libraries repeat their first announcement within this, so silence for longer means something.
constexpr double announcing_seconds = 1;
/// Healthy runs lose a few datagrams too, and mend that at once.
constexpr double telling_share_of_drops = 0.01;

struct Finding {
  std::string cause;
  std::string evidence;
  std::string remedy;
};
using Suspicion = std::optional<Finding>;

/// "3 participants on host1, host2", or nothing if there is none.
template <typename Condition>
std::string those(const Stall& stall, Condition condition) {
  std::size_t count = 0;
  std::vector<std::string> hosts;
  for (const Result& one : stall.participants) {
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

Suspicion port_ceiling(const Stall& stall) {
  const std::string who =
      those(stall, [](const Result& one) { return one.ports_refused() > 0 && one.ports_bound() < 2; });
  if (who.empty()) {
    return {};
  }
  const v1::Resolution::Limit& ceiling = stall.setup.host_ceiling;
  const std::string setting = ceiling.reason().empty() ? "the library's range of ports" : ceiling.reason();
  return Finding{"port-ceiling",
                 who + " found no free port" +
                     (ceiling.reason().empty()
                          ? ""
                          : fmt::format("; {} allows {} on a host", setting, ceiling.participants())),
                 "raise " + setting + " in the QoS, use more hosts, or use `participant_ids: assigned`"};
}

Suspicion known_limit(const Stall& stall) {
  const v1::Resolution::Limit& limit = stall.setup.known_limit;
  if (limit.reason().empty() || stall.plan.domains.front().participants() <= limit.participants()) {
    return {};
  }
  return Finding{"known-limit", limit.reason(), "use a later release of the library, or another middleware"};
}

Suspicion crash(const Stall& stall) {
  if (stall.seen.crashes.empty()) {
    return {};
  }
  return Finding{
      "crash",
      those(stall, [](const Result& one) { return !one.exit().empty(); }) + " ended; the first " +
          stall.seen.crashes.front().exit(),
      "read its last lines, in `reason` and in its host's log, and try a later release of the library"};
}

Suspicion rejected_credentials(const Stall& stall) {
  if (const std::string who = those(stall, [](const Result& one) { return one.datagrams_rejected() > 0; });
      !who.empty()) {
    return Finding{"rejected-credentials", who + " rejected datagrams under the pre-shared key",
                   "look for another run, with another key, in the same domain"};
  }
  // A handshake that fails once and succeeds when it is repeated is no rejection.
  const std::string who = those(stall, [](const Result& one) {
    return one.authentications_failed() > 0 && !has_proved_its_peers(one);
  });
  if (who.empty()) {
    return {};
  }
  return Finding{
      "rejected-credentials", who + " had handshakes fail",
      "the library's log lines give the reason; check that the hosts' dates are right to within a day"};
}

Suspicion incompatible_qos(const Stall& stall) {
  const std::string who =
      those(stall, [](const Result& one) { return one.incompatible_qos() > 0 && !one.complete(); });
  if (who.empty() || stall.plan.has_incompatible_pairs) {
    return {};
  }
  return Finding{"incompatible-qos", who + " met endpoints whose QoS they cannot match",
                 "make the writers offer what the readers request: reliability, durability, deadline, "
                 "liveliness, ownership"};
}

Suspicion silent_hosts(const Stall& stall) {
  const Links links = links_between_hosts(stall.plan, stall.seen);
  if (links.silent.empty() || stall.settings.timeout() / slowdown_of(stall.settings) < announcing_seconds ||
      stall.settings.loss() > 50) {
    return {};
  }
  const v1::Discovery mode = stall.settings.discovery();
  if (links.heard.empty() && (mode == v1::DISCOVERY_MULTICAST || mode == v1::DISCOVERY_STATIC)) {
    return Finding{
        "multicast-blocked", "every host sent its announcements, and none heard another host's",
        "use `discovery: unicast` or `server`, or let the switches and firewalls pass 239.255.0.1; "
        "`discobench doctor` shows whether unicast passes"};
  }
  const auto name = [&](std::uint32_t host) { return stall.run.hosts(static_cast<int>(host)).host(); };
  std::vector<std::string> facts;
  for (std::uint32_t host = 0; host < stall.plan.hosts; ++host) {
    const auto lacks_all = [&](auto end) {
      return std::ranges::find(links.silent, host, end) != links.silent.end() &&
             std::ranges::find(links.heard, host, end) == links.heard.end();
    };
    const bool deaf = lacks_all(&std::pair<std::uint32_t, std::uint32_t>::first);
    const bool unheard = lacks_all(&std::pair<std::uint32_t, std::uint32_t>::second);
    if (deaf || unheard) {
      facts.push_back(name(host) + (!deaf ? " was heard by no other host"
                                          : (unheard ? " heard no other host, and none heard it"
                                                     : " heard no other host")));
    }
  }
  if (facts.empty()) {
    facts.push_back(fmt::format("{} never heard {} ({} in all)", name(links.silent.begin()->first),
                                name(links.silent.begin()->second),
                                count_of(links.silent.size(), "silent link")));
  }
  return Finding{"host-cut-off", join(facts, "; "),
                 "check the firewall, the routes and the interface for DDS there, with `discobench doctor`"};
}

Suspicion injected_loss(const Stall& stall) {
  std::uint64_t dropped = 0;
  for (const Result& one : stall.participants) {
    dropped += one.datagrams_dropped();
  }
  if (dropped == 0) {
    return {};
  }
  return Finding{"loss", fmt::format("`loss` dropped {}", count_of(dropped, "datagram")),
                 "raise `timeout`, or announce more often: `announcement_period`, `initial_announcements`"};
}

Suspicion overflow(const Stall& stall) {
  std::uint64_t dropped = 0;
  std::uint64_t arrived = 0;
  const v1::HostResult* worst = nullptr;
  for (const v1::HostResult& host : stall.run.hosts()) {
    dropped += host.udp_drops();
    arrived += host.udp_drops() + host.udp_packets_received();
    worst = worst == nullptr || host.udp_drops() > worst->udp_drops() ? &host : worst;
  }
  const double share =
      static_cast<double>(dropped) / static_cast<double>(std::max<std::uint64_t>(arrived, 1));
  if (worst == nullptr || dropped == 0 || (share < telling_share_of_drops && stall.run.saturated())) {
    return {};
  }
  return Finding{
      "buffer-overflow",
      fmt::format("the kernel dropped {} ({:.1f}%), most on {}, where receive buffers had {}{}",
                  count_of(dropped, "datagram"), 100 * share, worst->host(),
                  format_bytes(static_cast<double>(worst->receive_buffer_granted_bytes())),
                  stall.run.saturated() ? "; a CPU was saturated too" : ""),
      std::string("raise `receive_buffer` and net.core.rmem_max, or space the starts with `stagger`") +
          (stall.run.saturated() ? "; on a small machine, use `slowdown`" : "")};
}

Suspicion saturation(const Stall& stall) {
  if (!stall.run.saturated()) {
    return {};
  }
  const auto& busiest = *std::ranges::max_element(stall.run.hosts(), {}, &v1::HostResult::cpu_busy_percent);
  return Finding{
      "saturated-cpu",
      fmt::format("the CPU of {} was {:.0f}% busy", busiest.host(), busiest.cpu_busy_percent()),
      "use more machines or a longer `timeout`, or emulate a faster machine with a larger `slowdown`"};
}

std::string phase_of(const Stall& stall, const std::string& cause) {
  const auto any = [&](auto condition) {
    return std::ranges::any_of(stall.participants, [&](const Result& one) {
      return !one.complete() && (stall.seen.joined || one.role() != v1::ROLE_JOINER) &&
             one.role() != v1::ROLE_SERVER && condition(one);
    });
  };
  // The libraries tell of a secure peer only once it has authenticated, so the tap says whether they met.
  const bool met = cause != "port-ceiling" && links_between_hosts(stall.plan, stall.seen).silent.empty() &&
                   !any([](const Result& one) {
                     return one.packets_received_total() == 0 || one.datagrams_rejected() > 0;
                   });
  if (met && stall.setup.configuration->secure() && any(std::not_fn(has_proved_its_peers))) {
    return "authentication";
  }
  return any([](const Result& one) { return one.peers_found() < std::max(1U, one.peers_expected()); })
             ? "participants"
             : "endpoints";
}

}  // namespace

v1::Diagnosis diagnose(const Stall& stall) {
  Finding finding{"unknown", "cause unknown", "run it again with --capture, and read the hosts' logs"};
  // What rules completion out comes before what merely slows it, and a cause before its usual effects.
  for (const auto suspect : {port_ceiling, known_limit, crash, rejected_credentials, incompatible_qos,
                             silent_hosts, injected_loss, overflow, saturation}) {
    if (Suspicion found = suspect(stall)) {
      finding = *std::move(found);
      break;
    }
  }
  v1::Diagnosis diagnosis;
  diagnosis.set_phase(phase_of(stall, finding.cause));
  diagnosis.set_cause(finding.cause);
  diagnosis.set_evidence(finding.evidence);
  diagnosis.set_remedy(finding.remedy);
  locate_gaps(stall.plan, stall.seen, stall.run, stall.participants, diagnosis);
  return diagnosis;
}

std::vector<v1::LogGroup> merge_log_groups(const Observation& seen) {
  std::map<std::string, v1::LogGroup> by_text;
  for (const Observation::Host& host : seen.hosts) {
    for (const v1::LogGroup& group : host.report.log_groups()) {
      v1::LogGroup& merged = by_text[group.text()];
      merged.set_text(group.text());
      merged.set_lines(merged.lines() + group.lines());
      merged.set_participants(merged.participants() + group.participants());
    }
  }
  std::vector<v1::LogGroup> groups;
  for (auto& entry : by_text) {
    groups.push_back(std::move(entry.second));
  }
  std::ranges::stable_sort(groups, std::greater{}, &v1::LogGroup::lines);
  groups.resize(std::min(groups.size(), max_log_groups));
  return groups;
}

}  // namespace discobench

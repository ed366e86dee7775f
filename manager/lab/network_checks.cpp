#include "manager/lab/network_checks.hpp"

#include <random>

#include "common/program/program.hpp"
#include "common/schema/groups.hpp"
#include "manager/lab/clock_offset.hpp"
#include "manager/lab/lab.hpp"
#include "proto/participant.hpp"

namespace discobench {

using namespace std::chrono_literals;

std::vector<double> clock_errors_s(const Lab& lab, Clock::duration host_timeout) {
  constexpr int probes = 8;  // As many as before each run
  constexpr std::size_t at_once = 16;
  std::vector<double> errors(lab.agents.size());
  in_parallel(
      errors.size(),
      [&](std::size_t index) {
        ClockOffset offset;
        for (int probe = 0; probe < probes; ++probe) {
          const auto sent = Clock::now();
          const std::int64_t remote_ns = lab.agents[index].ping(host_timeout);
          offset.add({sent, remote_ns, Clock::now()});
        }
        errors[index] = static_cast<double>(offset.error_ns()) / 1e9;
      },
      at_once);
  return errors;
}

bool all_have_address(Hosts hosts, bool ipv6) {
  return std::ranges::none_of(
      hosts, [&](const v1::Host& host) { return (ipv6 ? host.address6() : host.address4()).empty(); });
}

ProbeAnswers probe_hosts(const Lab& lab, Hosts hosts, bool ipv6, std::uint32_t domain, Seconds duration) {
  v1::SurveyRequest common;
  for (const v1::Host& host : hosts) {
    common.add_addresses(ipv6 ? host.address6() : host.address4());
  }
  common.set_nonce(std::random_device()());
  common.set_domain(domain);
  common.set_duration_s(duration.count());
  ProbeAnswers probes(hosts.size());
  in_parallel(hosts.size(), [&](std::size_t index) {
    v1::SurveyRequest request = common;
    request.set_index(static_cast<std::uint32_t>(index));
    probes[index] = lab.agents[index].probe_network(request);
  });
  check_interrupt();
  return probes;
}

void NetworkNeeds::add(const v1::Settings& settings) {
  if (settings.transport() == v1::TRANSPORT_UNSPECIFIED || !is_udp(settings.transport())) {
    return;  // Probes by UDP say nothing about it
  }
  hosts = std::max<std::size_t>(hosts, all_hosts(settings));
  ipv6 = settings.transport() == v1::TRANSPORT_UDP6;
  domain = settings.domain();
  if (mechanism_of(settings.discovery()) == v1::DISCOVERY_MULTICAST ||
      settings.discovery() == v1::DISCOVERY_STATIC) {
    multicast_hosts = std::max<std::size_t>(multicast_hosts, all_hosts(settings));
  }
}

NetworkReport check_network(const Lab& lab, Hosts hosts, const NetworkNeeds& needs) {
  hosts = hosts.first(needs.hosts);
  NetworkReport report;
  // Hosts that are busy, or many, begin at different times, and a switch may be slow to learn a group.
  for (const Seconds duration : {Seconds(300ms), Seconds(3s + (hosts.size() * 10ms))}) {
    report.probes = probe_hosts(lab, hosts, needs.ipv6, needs.domain, std::min(duration, Seconds(60s)));
    report.unmet = check_unicast(hosts, report.probes);
    if (report.unmet.empty()) {
      const auto first = report.probes.begin();
      report.unmet = check_multicast(hosts.first(needs.multicast_hosts),
                                     {first, first + static_cast<std::ptrdiff_t>(needs.multicast_hosts)});
    }
    if (report.unmet.empty()) {
      break;
    }
  }
  return report;
}

}  // namespace discobench

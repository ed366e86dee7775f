#include "manager/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

v1::Role role_of(const v1::Participant& participant) {
  const auto has = [&](bool writer) {
    return std::ranges::find(participant.endpoints(), writer, &v1::Endpoint::writer) !=
           participant.endpoints().end();
  };
  if (participant.late()) {
    return v1::ROLE_JOINER;
  }
  if (std::ranges::none_of(participant.endpoints(), &v1::Endpoint::matches_expected)) {
    return v1::ROLE_BYSTANDER;
  }
  if (has(true) && has(false)) {
    return v1::ROLE_BOTH;
  }
  return has(true) ? v1::ROLE_WRITER : v1::ROLE_READER;
}

/// Numbers the participants, spaces their starts, and counts their matches.
void finish(Plan& plan, const v1::Settings& settings) {
  const Clock::duration stagger = to_duration(settings.stagger() * slowdown_of(settings));
  std::array<std::int64_t, 2> started{};  // Of the first participants, and of the joiners
  std::uint32_t index = 0;
  for (PlannedParticipant& planned : plan.participants) {
    v1::Participant& participant = planned.participant;
    participant.set_index(index++);
    if (!participant.server()) {
      participant.set_start_offset_ns((stagger * started[participant.late() ? 1 : 0]++).count());
    }
    for (const v1::Endpoint& endpoint : participant.endpoints()) {
      plan.matches += endpoint.matches_expected() + endpoint.matches_later();
    }
  }
}

int surplus_of_writers(const PlannedParticipant& member) {
  int surplus = 0;
  for (const v1::Endpoint& endpoint : member.participant.endpoints()) {
    surplus += endpoint.writer() ? 1 : -1;
  }
  return surplus;
}

/// Hosts take participants in rounds, one each, so that their counts stay even. Within a round the
/// writers go to the hosts that have fewest: going round in order would, with an even number of
/// hosts, put all writers on one half and all readers on the other.
class Placement {
 public:
  explicit Placement(std::uint32_t hosts) : surplus_(hosts) {}

  void place(std::span<PlannedParticipant> members) {
    const std::size_t hosts = surplus_.size();
    for (std::size_t first = 0; first < members.size(); first += hosts) {
      std::vector<PlannedParticipant*> round;
      std::vector<std::uint32_t> turn;
      for (PlannedParticipant& member : members.subspan(first, std::min(hosts, members.size() - first))) {
        round.push_back(&member);
        turn.push_back(static_cast<std::uint32_t>(placed_++ % hosts));
      }
      std::ranges::stable_sort(round, {}, [](const auto* member) { return -surplus_of_writers(*member); });
      std::ranges::stable_sort(turn, {}, [&](std::uint32_t host) { return surplus_[host]; });
      for (std::size_t i = 0; i < round.size(); ++i) {
        round[i]->host = turn[i];
        surplus_[turn[i]] += surplus_of_writers(*round[i]);
      }
    }
  }

 private:
  std::vector<int> surplus_;
  std::size_t placed_ = 0;
};

void number_by_host(std::span<PlannedParticipant> members, std::span<const v1::Host> hosts,
                    v1::Transport transport, v1::Domain& domain) {
  std::map<std::uint32_t, std::uint32_t> counts;
  for (PlannedParticipant& member : members) {
    member.participant.set_id(counts[member.host]++);
  }
  for (const auto& [host, count] : counts) {
    v1::Domain::Peer& peer = *domain.add_peers();
    peer.set_address(address_of(hosts[host], transport));
    peer.set_participants(count);
  }
}

}  // namespace

const std::string& address_of(const v1::Host& host, v1::Transport transport) {
  return transport == v1::TRANSPORT_UDP6 ? host.address6() : host.address4();
}

Layout lay_out(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains) {
  check_workload(settings);
  constexpr double year = 365 * 86400;
  if (((settings.stagger() * (settings.participants() + all_joiners(settings))) + settings.idle()) *
          slowdown_of(settings) >
      year) {
    throw BadKey("slowdown", "with this `stagger` and `idle`, one run would take over a year",
                 "lower one of them");
  }
  if (allowed_domains.size() < settings.domains()) {
    throw BadKey("domains",
                 fmt::format("{} are asked for, and the governance file covers {}", settings.domains(),
                             allowed_domains.size()),
                 "widen the <domains> of its first rule");
  }
  constexpr std::uint32_t servers_on_a_host =
      (port::unicast_offset - port::server_offset) / port::participant_gain;
  if (servers_in_domain(settings) > servers_on_a_host * settings.hosts()) {
    throw BadKey("servers",
                 fmt::format("{} are asked for, and a host has ports for {} of a domain", settings.servers(),
                             servers_on_a_host),
                 "use fewer servers or more hosts");
  }
  Layout layout;
  layout.domain_ids.assign(allowed_domains.begin(), allowed_domains.begin() + settings.domains());
  layout.most_on_a_host =
      share(largest_domain(settings) + joiners_in_domain(settings, 0), settings.hosts(), 0);

  // Sending sockets take ephemeral ports, and one of those could be a participant's.
  std::uint32_t limit = 65536;
  for (const v1::Host& host : hosts.first(settings.hosts())) {
    limit = std::min(limit, host.first_ephemeral_port());
  }
  const std::uint32_t needed = port::unicast_offset + (port::participant_gain * layout.most_on_a_host);
  const auto end_with = [&](std::uint64_t gain) {
    return port::base + (gain * layout.domain_ids.back()) + needed;
  };
  const bool usual_fits = (settings.domains() == 1 || needed <= port::usual_domain_gain) &&
                          end_with(port::usual_domain_gain) <= limit;
  layout.port_gain = usual_fits ? port::usual_domain_gain : needed;
  if (end_with(layout.port_gain) > limit) {
    const std::string key = settings.has_topology() ? "robots" : "participants";
    throw BadKey(key,
                 fmt::format("{}{} of a domain on each host need ports up to {}, and the "
                             "ephemeral ports start at {}",
                             layout.most_on_a_host, settings.has_topology() ? " participants" : "",
                             end_with(layout.port_gain) - 1, limit),
                 "use more hosts or fewer " + key + ", or raise net.ipv4.ip_local_port_range");
  }
  return layout;
}

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains, const Topology* topology) {
  if (is_exchange(settings.test())) {
    return make_exchange_plan(settings, hosts, allowed_domains.front());
  }
  const Layout layout = lay_out(settings, hosts, allowed_domains);
  const bool served = settings.discovery() == v1::DISCOVERY_SERVER;
  Plan plan{.hosts = settings.hosts()};

  std::vector<PlannedParticipant> servers;
  Placement placement(plan.hosts);

  for (std::uint32_t number = 0; number < settings.domains(); ++number) {
    v1::Domain& domain = plan.domains.emplace_back();
    domain.set_id(layout.domain_ids[number]);
    domain.set_port_gain(layout.port_gain);
    Population population = populate(settings, topology, number);
    plan.has_incompatible_pairs = plan.has_incompatible_pairs || population.has_incompatible_pairs;
    domain.set_participants(static_cast<std::uint32_t>(population.members.size()));
    if (settings.discovery() == v1::DISCOVERY_STATIC) {
      catalogue_endpoints(population.members, domain);
    }
    const std::uint32_t first = domain.participants() - joiners_in_domain(settings, number);
    for (v1::Participant& member : population.members) {
      member.set_domain(domain.id());
      // A server's clients hear only of the peers that concern them.
      member.set_peers_expected(served ? 0 : (member.late() ? domain.participants() : first) - 1);
      member.set_peers_later(served || member.late() ? 0 : domain.participants() - first);
      const v1::Role role = role_of(member);
      plan.participants.push_back({.participant = std::move(member), .role = role});
    }
    const std::span members = std::span(plan.participants).last(domain.participants());
    placement.place(members.first(first));
    placement.place(members.subspan(first));
    number_by_host(members, hosts, settings.transport(), domain);
    for (std::uint32_t place = 0; place < servers_in_domain(settings); ++place) {
      // From the last host backwards, where uneven counts leave room.
      PlannedParticipant& server = servers.emplace_back(
          PlannedParticipant{.host = plan.hosts - 1 - static_cast<std::uint32_t>(servers.size() % plan.hosts),
                             .role = v1::ROLE_SERVER});
      server.participant.set_server(true);
      server.participant.set_server_place(place);
      server.participant.set_domain(domain.id());
      server.participant.set_id(layout.most_on_a_host + (place / plan.hosts));
      v1::Domain::Server& entry = *domain.add_servers();
      entry.set_address(address_of(hosts[server.host], settings.transport()));
      entry.set_port(port::base + (domain.port_gain() * domain.id()) + port::server_offset +
                     (port::participant_gain * (place / plan.hosts)));
      domain.set_server_address(domain.servers(0).address());
    }
  }
  plan.participants.insert(plan.participants.end(), servers.begin(), servers.end());
  finish(plan, settings);
  add_phases(plan, settings);
  return plan;
}

}  // namespace discobench

#include "manager/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

v1::Role role_of(const PlannedParticipant& planned, const v1::Settings& settings) {
  const v1::Participant& participant = planned.participant;
  const auto has = [&](bool writer) {
    return std::ranges::find(participant.endpoints(), writer, &v1::Endpoint::writer) !=
           participant.endpoints().end();
  };
  if (participant.late()) {
    return planned.first_step > 0 ? v1::ROLE_NEWCOMER : v1::ROLE_JOINER;
  }
  if (!is_by_wire(settings) &&
      std::ranges::none_of(participant.endpoints(), &v1::Endpoint::matches_expected)) {
    return v1::ROLE_BYSTANDER;
  }
  if (has(true) && has(false)) {
    return v1::ROLE_BOTH;
  }
  return has(true) ? v1::ROLE_WRITER : v1::ROLE_READER;
}

/// Numbers the participants, spaces the processes' starts, and counts the matches.
void finish(Plan& plan, const v1::Settings& settings) {
  const Clock::duration stagger = to_duration(settings.stagger() * slowdown_of(settings));
  // A refused connection is tried again only after a second or so, and in real life the servers run already.
  constexpr double servers_lead_s = 0.3;
  const bool connects = has_servers(settings) && settings.transport() == v1::TRANSPORT_TCP;
  const Clock::duration lead = to_duration(connects ? servers_lead_s * slowdown_of(settings) : 0);
  std::map<std::pair<bool, std::uint32_t>, std::int64_t> started;  // Of those that start together
  for (const std::vector<std::uint32_t>& process : plan.processes) {
    const v1::Participant& first = plan.participants[process.front()].participant;
    const std::pair together(first.late(), plan.participants[process.front()].first_step);
    const Clock::duration offset =
        first.server() ? Clock::duration()
                       : (first.late() ? Clock::duration() : lead) + (stagger * started[together]++);
    for (const std::uint32_t index : process) {
      v1::Participant& participant = plan.participants[index].participant;
      participant.set_index(index);
      participant.set_start_offset_ns(offset.count());
      for (const v1::Endpoint& endpoint : participant.endpoints()) {
        plan.matches += endpoint.matches_expected() + endpoint.matches_later();
      }
    }
  }
}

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
  return lay_out_ports(settings, hosts, allowed_domains);
}

namespace {

/// All but the phases. `members_of` gives those of the domain at a place among the point's.
Plan assemble(const v1::Settings& settings, std::span<const v1::Host> hosts,
              const std::vector<std::uint32_t>& allowed_domains,
              const std::function<Population(std::uint32_t)>& members_of) {
  const Layout layout = lay_out(settings, hosts, allowed_domains);
  const bool served = has_servers(settings);
  Plan plan{.hosts = all_hosts(settings)};

  std::vector<PlannedParticipant> servers;
  const HostRange for_servers = hosts_of_servers(settings);
  Placer placer(settings);

  for (std::uint32_t number = 0; number < settings.domains(); ++number) {
    v1::Domain& domain = plan.domains.emplace_back();
    domain.set_id(layout.domain_ids[number]);
    domain.set_port_gain(layout.port_gain);
    Population population = members_of(number);
    plan.has_incompatible_pairs = plan.has_incompatible_pairs || population.has_incompatible_pairs;
    domain.set_participants(static_cast<std::uint32_t>(population.members.size()));
    if (settings.discovery() == v1::DISCOVERY_STATIC) {
      catalogue_endpoints(population.members, domain);
    }
    const std::uint32_t first = domain.participants() - joiners_in_domain(settings, number);
    const auto with_joiners = static_cast<std::uint32_t>(
        std::ranges::count(population.members, 0U, &PlannedParticipant::first_step));
    for (PlannedParticipant& planned : population.members) {
      v1::Participant& member = planned.participant;
      member.set_domain(domain.id());
      // A server's clients hear only of the peers that concern them, and a step waits only for matches.
      member.set_peers_expected(
          served || planned.first_step > 0 ? 0 : (member.late() ? with_joiners : first) - 1);
      member.set_peers_later(served || member.late() ? 0 : with_joiners - first);
      planned.role = role_of(planned, settings);
      plan.participants.push_back(std::move(planned));
    }
    placer.place(plan, plan.participants.size() - domain.participants());
    number_by_host(std::span(plan.participants).last(domain.participants()), hosts, settings.transport(),
                   domain);
    for (std::uint32_t place = 0; place < servers_in_domain(settings); ++place) {
      // From the last host backwards, where uneven counts leave room.
      PlannedParticipant& server = servers.emplace_back(
          PlannedParticipant{.host = for_servers.first + for_servers.count - 1 -
                                     static_cast<std::uint32_t>(servers.size() % for_servers.count),
                             .role = v1::ROLE_SERVER});
      server.participant.set_server(true);
      server.participant.set_server_place(place);
      server.participant.set_domain(domain.id());
      server.participant.set_id(layout.most_on_a_host + (place / for_servers.count));
      v1::Domain::Server& entry = *domain.add_servers();
      entry.set_address(address_of(hosts[server.host], settings.transport()));
      entry.set_port(port::base + (domain.port_gain() * domain.id()) + port::server_offset +
                     (port::participant_gain * (place / for_servers.count)));
      domain.set_server_address(domain.servers(0).address());
    }
  }
  for (PlannedParticipant& server : servers) {
    server.process = static_cast<std::uint32_t>(plan.processes.size());
    plan.processes.push_back({static_cast<std::uint32_t>(plan.participants.size())});
    plan.participants.push_back(std::move(server));
  }
  finish(plan, settings);
  cast_scenario(plan, settings, hosts);
  return plan;
}

}  // namespace

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains, const Topologies& topologies) {
  if (is_exchange(settings.test())) {
    return make_exchange_plan(settings, hosts, lay_out_ports(settings, hosts, allowed_domains));
  }
  Plan plan = assemble(settings, hosts, allowed_domains,
                       [&](std::uint32_t number) { return populate(settings, topologies, number); });
  add_phases(plan, settings);
  add_step_phases(plan, settings);
  return plan;
}

Plan sketch_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
                 const std::vector<std::uint32_t>& allowed_domains) {
  return assemble(settings, hosts, allowed_domains,
                  [&](std::uint32_t /*number*/) { return outline(settings); });
}

}  // namespace discobench

#include "manager/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "common/error.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/keys.hpp"
#include "manager/plan/exchange_plan.hpp"
#include "manager/plan/matches.hpp"
#include "manager/plan/network.hpp"
#include "manager/plan/phases.hpp"
#include "manager/plan/placement.hpp"
#include "manager/plan/targets.hpp"
#include "proto/counters.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

v1::Role role_of(const PlannedParticipant& planned, const Plan& plan, const v1::Settings& settings) {
  const v1::Participant& participant = planned.participant;
  const auto has = [&](bool writer) {
    return std::ranges::find(participant.endpoints(), writer, &v1::Endpoint::writer) !=
           participant.endpoints().end();
  };
  if (planned.phase > 0) {
    return plan.step_in(planned.phase) != nullptr ? v1::ROLE_NEWCOMER : v1::ROLE_JOINER;
  }
  if (!is_by_wire(settings) &&
      std::ranges::none_of(participant.endpoints(), &v1::Endpoint::matches_expected)) {
    return v1::ROLE_BYSTANDER;
  }
  if (has(true) == has(false)) {  // A launcher has none that the plan knows
    return v1::ROLE_BOTH;
  }
  return has(true) ? v1::ROLE_WRITER : v1::ROLE_READER;
}

/// Numbers the participants, and spaces the processes' starts.
void stagger(Plan& plan, const v1::Settings& settings) {
  const Slowdown slowdown = slowdown_of(settings);
  std::map<std::uint32_t, std::int64_t> started;  // By phase
  for (std::uint32_t process = 0; process < plan.processes.size(); ++process) {
    const PlannedParticipant& first = plan.first_of(process);
    Clock::duration offset{};
    if (!first.participant.server()) {
      offset = slowdown.real(first.phase == 0 ? servers_lead(settings) : ModelledTime()) +
               (slowdown.real(ModelledTime(settings.stagger())) * started[first.phase]++);
    }
    for (const std::uint32_t index : plan.processes[process]) {
      plan.participants[index].participant.set_index(index);
      plan.participants[index].start_offset = offset;
    }
  }
}

/// A server's clients hear only of the peers that concern them, and a scenario's step waits only for matches.
void expect_peers(std::span<PlannedParticipant> members, const v1::Settings& settings) {
  const auto there_after = [&](std::uint32_t phase) {
    return std::ranges::upper_bound(members, phase, {}, &PlannedParticipant::phase) - members.begin();
  };
  for (PlannedParticipant& one : members) {
    if (!has_servers(settings) && one.role != v1::ROLE_NEWCOMER) {
      one.participant.set_peers_expected(static_cast<std::uint32_t>(there_after(one.phase)) - 1);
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

namespace {

/// All but the phases, with the whole script as its steps.
Plan assemble(const v1::Settings& settings, std::span<const v1::Host> hosts, const Layout& layout,
              const Topologies& topologies) {
  Plan plan{.hosts = all_hosts(settings), .steps = script_of(settings), .network = network_of(settings)};
  plan.servers_program = settings.has_app() ? group_count(settings) : 0;
  std::vector<PlannedParticipant> servers;
  const HostRange for_servers = hosts_of_servers(settings);
  Placer placer(settings);

  for (std::uint32_t number = 0; number < settings.domains(); ++number) {
    v1::Domain& domain = plan.domains.emplace_back();
    domain.set_id(layout.domain_ids[number]);
    domain.set_port_gain(layout.port_gain);
    Population population = populate(settings, topologies, number);
    plan.has_incompatible_pairs = plan.has_incompatible_pairs || population.has_incompatible_pairs;
    domain.set_participants(static_cast<std::uint32_t>(population.members.size()));
    if (settings.discovery() == v1::DISCOVERY_STATIC) {
      catalogue_endpoints(population.members, domain);
      if (settings.has_probe_interval()) {
        catalogue_probe(domain);
      }
    }
    for (PlannedParticipant& planned : population.members) {
      planned.participant.set_domain(domain.id());
      planned.participant.set_robot(planned.robot);
      planned.domain = number;
      planned.role = role_of(planned, plan, settings);
    }
    expect_peers(population.members, settings);
    std::ranges::move(population.members, std::back_inserter(plan.participants));
    placer.place(plan, plan.participants.size() - domain.participants());
    number_by_host(std::span(plan.participants).last(domain.participants()), hosts, settings.transport(),
                   domain);
    for (std::uint32_t place = 0; place < servers_in_domain(settings); ++place) {
      // From the last host backwards, where uneven counts leave room.
      PlannedParticipant& server = servers.emplace_back(
          PlannedParticipant{.host = for_servers.first + for_servers.count - 1 -
                                     static_cast<std::uint32_t>(servers.size() % for_servers.count),
                             .role = v1::ROLE_SERVER,
                             .domain = number});
      server.participant.set_server(true);
      server.participant.set_server_place(place);
      server.participant.set_domain(domain.id());
      server.participant.set_id(layout.most_on_a_host + (place / for_servers.count));
      v1::Domain::Server& entry = *domain.add_servers();
      entry.set_address(address_of(hosts[server.host], settings.transport()));
      entry.set_port(port::base + (domain.port_gain() * domain.id()) + port::server_offset +
                     (port::participant_gain * (place / for_servers.count)));
    }
  }
  for (PlannedParticipant& server : servers) {
    server.process = static_cast<std::uint32_t>(plan.processes.size());
    plan.processes.push_back({static_cast<std::uint32_t>(plan.participants.size())});
    plan.participants.push_back(std::move(server));
  }
  stagger(plan, settings);
  choose_targets(plan, settings, hosts);
  for (const PlannedParticipant& one : plan.participants) {
    v1::Domain& domain = plan.domains[one.domain];
    domain.set_launchers(domain.launchers() + (one.launches ? 1 : 0));
  }
  return plan;
}

}  // namespace

const PlannedStep* Plan::step_in(std::uint32_t phase) const {
  const auto step = std::ranges::lower_bound(steps, phase, {}, &PlannedStep::phase);
  return step != steps.end() && step->phase == phase && step->number > 0 ? &*step : nullptr;
}

ModelledTime servers_lead(const v1::Settings& settings) {
  if (!has_servers(settings)) {
    return {};
  }
  // A refused connection is tried again only after a second or so.
  if (is_tcp(settings.transport())) {
    return ModelledTime(0.3);
  }
  // A new server repeats its announcement for half a second, which a fleet's has long done.
  return ModelledTime(has_any_robots(settings) ? 0.6 : 0);
}

Plan make_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
               const std::vector<std::uint32_t>& allowed_domains, const Topologies& topologies) {
  const Layout layout = lay_out_ports(settings, hosts, allowed_domains);
  if (is_exchange(settings.test())) {
    return make_exchange_plan(settings, hosts, layout);
  }
  Plan plan = assemble(settings, hosts, layout, topologies);
  add_phases(plan, settings);
  std::erase_if(plan.steps, [](const PlannedStep& step) { return step.number == 0; });
  // A scenario's steps are worth a closer look.
  plan.intervals = plan.steps.empty() ? 64 : 256;
  return plan;
}

}  // namespace discobench

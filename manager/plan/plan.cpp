#include "manager/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "common/error.hpp"
#include "common/rtps/ros.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/keys.hpp"
#include "manager/plan/bridges.hpp"
#include "manager/plan/exchange_plan.hpp"
#include "manager/plan/matches.hpp"
#include "manager/plan/network.hpp"
#include "manager/plan/phases.hpp"
#include "manager/plan/placement.hpp"
#include "manager/plan/reach.hpp"
#include "manager/plan/servers.hpp"
#include "manager/plan/starts.hpp"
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

using DomainMembers = std::vector<PlannedParticipant*>;

std::vector<DomainMembers> members_by_domain(Plan& plan) {
  std::vector<DomainMembers> all(plan.domains.size());
  for (PlannedParticipant& one : plan.participants) {
    all[one.domain].push_back(&one);
  }
  return all;
}

/// With their hosts, processes and domains.
void add_members(Plan& plan, const v1::Settings& settings, const Topologies& topologies) {
  Placer placer(settings);
  for (std::uint32_t number = 0; number < settings.domains(); ++number) {
    Population population = populate(settings, topologies, number);
    plan.has_incompatible_pairs = plan.has_incompatible_pairs || population.has_incompatible_pairs;
    plan.bridged = add_bridges(population, settings, topologies);
    const std::size_t first = plan.participants.size();
    for (PlannedParticipant& one : population.members) {
      one.domain = one.is_in_fleets_domain ? number : one.robot;
      one.participant.set_domain(plan.domains[one.domain].id());
      one.participant.set_robot(one.robot);
      one.participant.set_index(static_cast<std::uint32_t>(plan.participants.size()));
      plan.participants.push_back(std::move(one));
    }
    placer.place(plan, first);
  }
}

/// As the site's other hosts know it.
std::string listed_address(const Plan& plan, std::span<const v1::Host> hosts, std::uint32_t host,
                           v1::Transport transport) {
  return plan.site[host].is_inner() ? plan.site[host].wired_address() : address_of(hosts[host], transport);
}

/// Numbers each domain's members on their hosts, and lists those and its servers. Gives the servers.
std::vector<PlannedParticipant> fill_domains(Plan& plan, const v1::Settings& settings,
                                             std::span<const v1::Host> hosts, const Layout& layout) {
  std::vector<PlannedParticipant> servers;
  for (std::uint32_t number = 0; const DomainMembers& members : members_by_domain(plan)) {
    v1::Domain& domain = plan.domains[number];
    domain.set_participants(static_cast<std::uint32_t>(members.size()));
    std::map<std::uint32_t, std::uint32_t> on_host;
    for (PlannedParticipant* member : members) {
      member->participant.set_id(on_host[member->host]++);
    }
    for (const auto& [host, count] : std::exchange(on_host, {})) {
      v1::Domain::Peer& peer = *domain.add_peers();
      peer.set_host(host);
      peer.set_address(listed_address(plan, hosts, host, settings.transport()));
      peer.set_participants(count);
    }
    if (settings.discovery() == v1::DISCOVERY_STATIC) {
      catalogue_endpoints(members, domain);
      if (settings.has_probe_interval()) {
        catalogue_probe(domain);
      }
    }
    for (PlannedParticipant& server : place_servers(plan, settings, number++, servers.size())) {
      const std::uint32_t before = on_host[server.host]++;
      server.participant.set_domain(domain.id());
      server.participant.set_id(layout.most_on_a_host + before);
      v1::Domain::Server& entry = *domain.add_servers();
      entry.set_host(server.host);
      entry.set_address(listed_address(plan, hosts, server.host, settings.transport()));
      entry.set_port(port::base + (domain.port_gain() * domain.id()) + port::server_offset +
                     (port::participant_gain * before));
      servers.push_back(std::move(server));
    }
  }
  return servers;
}

/// Leaves each endpoint the matches that it can reach, and counts the rest.
void cut_matches(Plan& plan, const v1::Settings& settings) {
  give_reach(plan, settings);
  const auto campaigns_domain = [](const PlannedParticipant& one) {
    return one.is_in_fleets_domain ? one.domain : 0;
  };
  std::vector<MatchCounter> unbounded(settings.domains(), MatchCounter(false));
  std::vector<MatchCounter> bounded(plan.domains.size());
  auto own_members = std::views::filter(
      plan.participants, [](const PlannedParticipant& one) { return !one.participant.bridges(); });
  for (const PlannedParticipant& one : own_members) {
    unbounded[campaigns_domain(one)].add(one.participant);
    bounded[one.domain].add(one.participant);
  }
  for (const PlannedParticipant& one : own_members) {
    const MatchCounter::View& all = unbounded[campaigns_domain(one)].view_of(one.participant);
    const MatchCounter::View& met = bounded[one.domain].view_of(one.participant);
    for (const v1::Endpoint& endpoint : one.participant.endpoints()) {
      if (const std::uint32_t cut = all.matches_of(endpoint) - met.matches_of(endpoint);
          cut > 0 && !plan.bridged.contains(endpoint.topic_name())) {
        plan.unreachable[topic_name(endpoint)] += cut;
      }
    }
  }
  plan.has_incompatible_pairs = std::ranges::count_if(members_by_domain(plan), count_matches) > 0;
}

/// A server's clients hear only of the peers that concern them, and a scenario's step waits only for matches.
void give_roles(Plan& plan, const v1::Settings& settings) {
  for (PlannedParticipant& one : plan.participants) {
    one.role = role_of(one, plan, settings);
    if (has_servers(settings) || one.role == v1::ROLE_NEWCOMER) {
      one.participant.clear_peers_expected();
    }
  }
  // The first has the process's figures, so it must be one that counts.
  for (std::vector<std::uint32_t>& process : plan.processes) {
    std::ranges::stable_partition(process, [&](std::uint32_t index) {
      return std::ranges::any_of(plan.participants[index].participant.endpoints(),
                                 &v1::Endpoint::matches_expected);
    });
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
  Plan plan{.hosts = all_hosts(settings),
            .site = site_of(settings),
            .steps = script_of(settings),
            .network = network_of(settings),
            .servers_program = group_count(settings)};
  for (const std::uint32_t id : layout.domain_ids) {
    v1::Domain& domain = plan.domains.emplace_back();
    domain.set_id(id);
    domain.set_port_gain(layout.port_gain);
  }
  add_members(plan, settings, topologies);
  std::vector<PlannedParticipant> servers = fill_domains(plan, settings, hosts, layout);
  if (may_cut_matches(settings)) {
    cut_matches(plan, settings);
  }
  give_roles(plan, settings);
  for (PlannedParticipant& server : servers) {
    server.process = static_cast<std::uint32_t>(plan.processes.size());
    server.participant.set_index(static_cast<std::uint32_t>(plan.participants.size()));
    plan.processes.push_back({server.participant.index()});
    plan.participants.push_back(std::move(server));
  }
  schedule_starts(plan, settings);
  choose_targets(plan, settings, hosts);
  call_servers(plan, settings);
  if (has_own_wiring(settings)) {
    plan.wiring = wiring_of(plan.site);
  }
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

std::uint64_t Plan::own_matches_unreachable() const {
  std::uint64_t own = 0;
  for (const auto& [topic, count] : unreachable) {
    own += rtps::is_of_every_node(rtps::ros_name_of(topic)) ? 0 : count;
  }
  return own;
}

std::uint64_t Plan::matches_unreachable() const {
  std::uint64_t all = 0;
  for (const auto& [topic, cut] : unreachable) {
    all += cut;
  }
  return all;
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

#include "manager/plan/servers.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

#include "common/schema/groups.hpp"
#include "manager/plan/workload.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

using ServerPlaces = std::vector<std::uint32_t>;

ServerPlaces servers_where(const v1::Domain& domain, const std::function<bool(std::uint32_t host)>& holds) {
  ServerPlaces places;
  for (std::uint32_t place = 0; const v1::Domain::Server& server : domain.servers()) {
    if (holds(server.host())) {
      places.push_back(place);
    }
    ++place;
  }
  return places;
}

/// One that has no lasting address on the site must be the caller.
bool can_be_called(const PlannedHost& host) {
  return !host.is_inner() && !host.nat && !host.moves;
}

ServerPlaces servers_on_site(const Site& site, const v1::Domain& domain) {
  return servers_where(domain, [&](std::uint32_t host) { return !site[host].is_inner(); });
}

/// All that can be called, or else all on the site.
ServerPlaces routers_to_call(const Site& site, const v1::Domain& domain) {
  const ServerPlaces steady =
      servers_where(domain, [&](std::uint32_t host) { return can_be_called(site[host]); });
  return steady.empty() ? servers_on_site(site, domain) : steady;
}

/// One on a further computer calls its uplink's. Of two that could call each other, the later does.
ServerPlaces links_of_router(const Site& site, const v1::Domain& domain, const PlannedParticipant& router,
                             const v1::Settings& settings) {
  if (routers_stay_apart(settings)) {
    return {};
  }
  if (site[router.host].is_inner()) {
    return servers_where(domain, [&](std::uint32_t host) { return host == site[router.host].uplink; });
  }
  ServerPlaces called = routers_to_call(site, domain);
  std::ranges::sort(called, {}, [&](std::uint32_t place) {
    return std::pair(domain.servers(static_cast<int>(place)).host(), place);
  });
  if (settings.has_routers_called()) {
    called.resize(std::min<std::size_t>(called.size(), settings.routers_called()));
  }
  called.erase(std::ranges::find(called, router.participant.server_place()), called.end());
  return called;
}

/// A client takes the first that answers.
ServerPlaces routers_of_client(const Site& site, const v1::Domain& domain, const v1::Participant& client,
                               const v1::Settings& settings) {
  const std::uint32_t first = first_router(site, domain, client);
  if (routers_stay_apart(settings)) {
    return {first};
  }
  ServerPlaces all = servers_on_site(site, domain);
  std::ranges::rotate(all, std::ranges::find(all, first));
  return all;
}

}  // namespace

bool has_own_servers(const v1::Settings& settings, std::uint32_t group) {
  const v1::Settings own = settings_of_group(settings, group);
  if (own.discovery() != v1::DISCOVERY_SERVER_PER_ROBOT) {
    return own.server_on_each_host();
  }
  return group == 0 ||
         (counts_robots(own) && settings.groups(static_cast<int>(group) - 1).client() != v1::CLIENT_SUPER);
}

bool routers_stay_apart(const v1::Settings& settings) {
  return settings.has_routers_called() && settings.routers_called() == 0;
}

std::uint32_t count_own_servers(const v1::Settings& settings) {
  std::uint32_t count = 0;
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    if (const HostRange hosts = hosts_of_group(settings, group);
        (group == 0 || hosts.first > 0) && has_own_servers(settings, group)) {
      count += hosts.count *
               (own.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT ? 1 : std::max(1U, own.computers()));
    }
  }
  return count;
}

std::vector<PlannedParticipant> place_servers(const Plan& plan, const v1::Settings& settings,
                                              std::uint32_t domain, std::size_t earlier) {
  std::vector<PlannedParticipant> servers;
  // From the last host backwards, where uneven counts leave room.
  const HostRange shared = hosts_of_servers(settings);
  while (!has_own_servers(settings, 0) && servers.size() < servers_in_domain(settings)) {
    servers.push_back({.host = shared.first + shared.count - 1 -
                               static_cast<std::uint32_t>((earlier + servers.size()) % shared.count)});
  }
  std::map<std::uint32_t, PlannedParticipant> of_robots;  // By host
  std::map<std::uint32_t, PlannedParticipant, std::greater<>> of_hosts;
  for (std::uint32_t group = 0; has_servers(settings) && group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    if (!has_own_servers(settings, group)) {
      continue;
    }
    if (own.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT) {
      const bool is_whole = own.placement() == v1::PLACEMENT_ROBOT_PER_HOST;
      for (const PlannedParticipant& one : plan.participants) {
        if (const std::uint32_t host = plan.site[one.host].uplink; one.group == group) {
          of_robots.try_emplace(
              host, PlannedParticipant{.host = host, .robot = is_whole ? one.robot : 0, .phase = one.phase});
        }
      }
      continue;
    }
    const HostRange hosts = hosts_of_group(settings, group);
    for (std::uint32_t host = 0; host < plan.hosts; ++host) {
      if (plan.site[host].uplink - hosts.first < hosts.count) {
        of_hosts.try_emplace(host, PlannedParticipant{.host = host});
      }
    }
  }
  std::ranges::copy(of_robots | std::views::values, std::back_inserter(servers));
  std::ranges::copy(of_hosts | std::views::values, std::back_inserter(servers));
  for (std::uint32_t place = 0; PlannedParticipant & server : servers) {
    server.role = v1::ROLE_SERVER;
    server.domain = domain;
    server.participant.set_server(true);
    server.participant.set_server_place(place++);
  }
  return servers;
}

std::uint32_t first_router(const Site& site, const v1::Domain& domain, const v1::Participant& client) {
  ServerPlaces routers =
      servers_where(domain, [&](std::uint32_t host) { return !site[host].is_inner() && !site[host].nat; });
  routers = routers.empty() ? routers_to_call(site, domain) : routers;
  return routers[original_of(client) % routers.size()];
}

void call_servers(Plan& plan, const v1::Settings& settings) {
  const bool of_routers =
      settings.has_routers_called() || uses_discovery(settings, v1::DISCOVERY_ROUTER_PER_HOST);
  if (!of_routers && !uses_discovery(settings, v1::DISCOVERY_SERVER_PER_ROBOT)) {
    return;
  }
  std::vector<bool> has_own;
  while (has_own.size() < group_count(settings)) {
    has_own.push_back(has_own_servers(settings, static_cast<std::uint32_t>(has_own.size())));
  }
  for (PlannedParticipant& one : plan.participants) {
    const v1::Domain& domain = plan.domains[one.domain];
    ServerPlaces called;
    if (one.participant.server()) {
      called = of_routers ? links_of_router(plan.site, domain, one, settings) : ServerPlaces();
    } else if (has_own[one.group]) {
      const std::uint32_t home = of_routers ? one.host : plan.site[one.host].uplink;
      called = {servers_where(domain, [&](std::uint32_t host) { return host == home; }).back()};
    } else {
      called = of_routers ? routers_of_client(plan.site, domain, one.participant, settings)
                          : servers_where(domain, [](std::uint32_t /*host*/) { return true; });
    }
    one.participant.mutable_servers()->mutable_places()->Assign(called.begin(), called.end());
  }
}

}  // namespace discobench

#include "manager/plan/reach.hpp"

#include <algorithm>
#include <functional>

#include "common/schema/groups.hpp"
#include "manager/plan/servers.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

enum class Circle : std::uint8_t {
  site_multicast,
  robot_multicast,
  listed,  // By the lists that have every host
  hubs,
  home,  // A host, with its robot's other computers
  hub_at_home,
  process,
  all_servers
};

std::uint32_t circle(Circle kind, std::uint32_t number = 0) {
  return std::uint32_t{static_cast<std::uint8_t>(kind)} << 24U | number;
}

class ReachGiver {
 public:
  ReachGiver(const Plan& plan, const v1::Settings& settings)
      : plan_(plan), settings_(settings), hubs_(hosts_of_servers(settings)) {
    for (std::uint32_t group = 0; group < group_count(settings); ++group) {
      groups_.push_back(settings_of_group(settings, group));
      has_own_servers_.push_back(has_own_servers(settings, group));
    }
    const std::uint32_t hubs = std::max(1U, settings.servers());
    hubs_.count = hubs_.first == 0 ? hubs : std::min(hubs, hubs_.count);
  }

  void give(PlannedParticipant& one) const {
    has_servers(settings_) ? by_servers(one) : by_announcements(one);
  }

 private:
  [[nodiscard]] bool is_hub(std::uint32_t host) const {
    return host - hubs_.first < hubs_.count && !plan_.site[host].is_inner();
  }

  void by_servers(PlannedParticipant& one) const {
    v1::Reach& reach = *one.participant.mutable_reach();
    std::uint32_t served_in = circle(Circle::all_servers);
    if (routers_stay_apart(settings_)) {
      const v1::Domain& domain = plan_.domains[one.domain];
      const auto router = static_cast<int>(first_router(plan_.site, domain, one.participant));
      served_in =
          circle(Circle::home, has_own_servers_[one.group] ? one.host : domain.servers(router).host());
    } else if (groups_[one.group].discovery() == v1::DISCOVERY_SERVER_PER_ROBOT &&
               has_own_servers_[one.group]) {
      served_in = circle(Circle::home, plan_.site[one.host].uplink);
      reach.add_heard_in(circle(Circle::all_servers));
    }
    reach.add_announces_in(served_in);
    reach.add_heard_in(served_in);
  }

  // An uplink that keeps to the site's interface is still meant to meet its robot, and so stalls.
  void by_announcements(PlannedParticipant& one) const {
    const v1::Settings& own = groups_[one.group];
    const PlannedHost& host = plan_.site[one.host];
    const bool has_path = has_path_to_site(host, own);
    const bool is_on_site = has_path && !host.is_inner();
    const bool by_hubs = own.discovery() == v1::DISCOVERY_HUB;
    const bool by_list = by_hubs || own.discovery() == v1::DISCOVERY_UNICAST;
    const bool knows_home = !by_hubs || !own.knows_only_hubs();
    v1::Reach& reach = *one.participant.mutable_reach();
    const auto add = [&](std::uint32_t circle, bool is_in, bool announces, bool is_heard) {
      if (is_in && announces) {
        reach.add_announces_in(circle);
      }
      if (is_in && is_heard) {
        reach.add_heard_in(circle);
      }
    };
    const bool hears_multicast = !by_list || own.hears_multicast();
    add(circle(Circle::site_multicast), is_on_site, !by_list, hears_multicast);
    add(circle(Circle::robot_multicast, host.network), host.network > 0, !by_list, hears_multicast);
    add(circle(Circle::listed), has_path, by_list && !by_hubs, true);
    add(circle(Circle::hubs), has_path, by_hubs, is_hub(one.host));
    add(circle(Circle::home, host.uplink), true, by_list && knows_home, true);
    add(circle(Circle::hub_at_home, host.uplink), !knows_home, true, is_hub(one.host));
    add(circle(Circle::process, one.process), !knows_home, true, true);

    v1::Places& known = *one.participant.mutable_peers();
    for (std::uint32_t place = 0; const v1::Domain::Peer& peer : plan_.domains[one.domain].peers()) {
      const PlannedHost& other = plan_.site[peer.host()];
      const bool is_listed = by_hubs   ? (has_path || peer.host() == host.uplink) && is_hub(peer.host())
                             : by_list ? has_path && (!other.is_inner() || other.routed)
                                       : is_on_site && !other.is_inner();
      if (is_listed || (knows_home && other.uplink == host.uplink)) {
        known.add_places(place);
      }
      ++place;
    }
  }

  const Plan& plan_;
  const v1::Settings& settings_;
  HostRange hubs_;
  std::vector<v1::Settings> groups_;
  std::vector<bool> has_own_servers_;
};

}  // namespace

bool may_cut_matches(const v1::Settings& settings) {
  return has_computers(settings) || routers_stay_apart(settings) ||
         any_stated(settings,
                    [](const v1::Settings& own) { return mechanism_of(own.discovery()) != own.discovery(); });
}

void give_reach(Plan& plan, const v1::Settings& settings) {
  const ReachGiver giver(plan, settings);
  std::ranges::for_each(plan.participants, std::bind_front(&ReachGiver::give, &giver));
}

bool has_path_to_site(const PlannedHost& host, const v1::Settings& own) {
  return host.is_inner() ? host.routed : host.network == 0 || own.interfaces() != v1::INTERFACES_ROBOT;
}

}  // namespace discobench

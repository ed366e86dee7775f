#include "manager/points/values/layouts.hpp"

#include <algorithm>

#include "common/schema/groups.hpp"
#include "manager/plan/servers.hpp"
#include "manager/points/values/libraries.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// A list that names one host, or too few for all, makes those the hubs.
v1::Discovery layout_in_file(v1::Discovery mechanism, const v1::Resolution::Shape& shape,
                             std::uint32_t hosts) {
  if (mechanism == v1::DISCOVERY_UNICAST && shape.hosts_listed() > 0 &&
      (shape.hosts_listed() == 1 || shape.hosts_listed() < hosts)) {
    return v1::DISCOVERY_HUB;
  }
  return mechanism == v1::DISCOVERY_SERVER && shape.has_local_server() ? v1::DISCOVERY_SERVER_PER_ROBOT
                                                                       : mechanism;
}

}  // namespace

void take_resolution(v1::Settings& own, const v1::Resolution& resolution, const v1::Settings& point) {
  const v1::Discovery asked = own.discovery();
  const std::uint32_t servers_asked = own.servers();
  const v1::Resolution::Shape& shape = resolution.shape();
  if (resolution.has_in_force()) {
    copy_tuning(resolution.in_force(), own);
  }
  if (own.has_discovery() && asked == v1::DISCOVERY_UNSPECIFIED) {
    own.set_discovery(layout_in_file(own.discovery(), shape, site_hosts(point)));
  } else if (own.has_discovery() && own.discovery() == mechanism_of(asked)) {
    own.set_discovery(asked);
  }
  if (own.discovery() == v1::DISCOVERY_HUB) {
    own.set_servers(servers_asked > 0 ? servers_asked : std::max(1U, shape.hosts_listed()));
    own.set_knows_only_hubs(shape.hosts_listed() > 0 && !shape.lists_own_host());
  }
  if (shape.hears_multicast()) {
    own.set_hears_multicast(true);
  }
  if (has_servers(own) &&
      (resolution.server_on_each_host() || own.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT)) {
    own.set_server_on_each_host(true);
  }
  if (!has_servers(own)) {
    own.clear_client();
  }
  if (!has_computers(point)) {
    own.clear_interfaces();
  }
}

void copy_layout(const v1::Settings& own, v1::Settings& group, const v1::Settings& point) {
  const auto* reflection = v1::Settings::GetReflection();
  for (const char* name :
       {"server_on_each_host", "knows_only_hubs", "hears_multicast", "keeps_to_loopback"}) {
    const auto* field = v1::Settings::descriptor()->FindFieldByName(name);
    if (const bool value = reflection->GetBool(own, field); value != reflection->GetBool(point, field)) {
      reflection->SetBool(&group, field, value);
    }
  }
}

void complete_servers(v1::Settings& point, std::uint32_t hubs) {
  if (point.server_on_each_host()) {
    point.set_servers(count_own_servers(point));
    point.clear_servers_on();
  } else if (has_servers(point)) {
    point.set_servers(std::max(1U, point.servers()));
  } else if (hubs > 0) {
    point.set_servers(hubs);
  } else {
    point.clear_servers();
    point.clear_servers_on();
  }
}

}  // namespace discobench

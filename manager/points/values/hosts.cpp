#include "manager/points/values/hosts.hpp"

#include <algorithm>

namespace discobench {

void place_robots(v1::Settings& settings) {
  if (has_any_robots(settings) && !settings.has_placement()) {
    settings.set_placement(settings.has_hosts() ? v1::PLACEMENT_SPREAD : v1::PLACEMENT_ROBOT_PER_HOST);
  }
  if (settings.placement() != v1::PLACEMENT_ROBOT_PER_HOST) {
    return;
  }
  if (counts_robots(settings)) {
    settings.set_hosts(std::max(1U, settings.robots()) + all_joining(settings));
  }
  for (v1::Settings& group : *settings.mutable_groups()) {
    if (counts_robots(group) && !group.has_hosts()) {
      group.set_hosts(std::max(1U, group.robots()));
    }
  }
}

void take_free_hosts(v1::Settings& settings, std::uint32_t in_lab) {
  if (!settings.has_hosts()) {
    settings.set_hosts(in_lab - std::min(in_lab - 1, all_hosts(settings)));
  }
}

bool keep_to_one_host(PointRequest& request) {
  v1::Settings& settings = request.settings;
  if (request.origins.contains("hosts") ||
      (request.origins.contains("placement") && settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST)) {
    return false;
  }
  settings.set_hosts(1);
  if (settings.has_placement()) {
    settings.set_placement(v1::PLACEMENT_SPREAD);
  }
  for (v1::Settings& group : *settings.mutable_groups()) {
    if (!request.origins.contains(in_group(group.name(), "hosts"))) {
      group.clear_hosts();
    }
  }
  return true;
}

}  // namespace discobench

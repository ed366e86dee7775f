#include "manager/campaign/campaign.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace discobench {
namespace {

constexpr int max_groups = 32;

void complete_group(const PointRequest& point, v1::Settings& group) {
  const v1::Settings& settings = point.settings;
  const auto own = [&](const std::string& key) { return in_group(group.name(), key); };
  const std::string first_key = point.origins.lower_bound(own(""))->first;
  if (!group.has_participants() && !group.has_topology()) {
    throw bad_input(point.origin(first_key), "the group " + quote(group.name()) + " has no participants",
                    "give it `participants` or a `topology`");
  }
  refuse_if(settings.domains() > 1, point, "domains", "groups join one domain, and there are several",
            "leave `domains` or `groups` out");
  if (group.participants() == 0 && !group.has_topology()) {
    const std::string name = group.name();
    group.Clear();
    group.set_name(name);
    group.set_participants(0);
    return;
  }
  if (group.has_topology() && settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST && !group.has_hosts()) {
    group.set_hosts(std::max(1U, group.robots()));
  }
  for (const Field* key : model_keys()) {
    refuse_if(value_of(group, key) != Value{} && !group.has_hosts(), point, own(key->name()),
              "the group shares the campaign's hosts", "give it `hosts` of its own");
  }
}

}  // namespace

void refuse_if(bool condition, const PointRequest& point, const std::string& key, const std::string& cause,
               const std::string& hint) {
  if (condition) {
    throw bad_input(point.origin(key), key + ": " + cause, hint);
  }
}

void complete_groups(PointRequest& point) {
  v1::Settings& settings = point.settings;
  if (has_any_topology(settings) && !settings.has_placement()) {
    settings.set_placement(settings.has_hosts() ? v1::PLACEMENT_SPREAD : v1::PLACEMENT_ROBOT_PER_HOST);
  }
  if (has_any_topology(settings) && settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST) {
    refuse_if(settings.has_hosts(), point, "hosts", "with `placement: robot-per-host`, the robots give this",
              "leave it out");
    if (settings.has_topology()) {
      settings.set_hosts(std::max(1U, settings.robots()) + all_joining(settings));
    }
  }
  if (settings.groups_size() > max_groups) {
    throw bad_input(point.origins.lower_bound("groups.")->second,
                    fmt::format("groups: there are more than the limit of {}", max_groups), "use fewer");
  }
  std::vector<std::string> names{main_group};
  for (v1::Settings& group : *settings.mutable_groups()) {
    complete_group(point, group);
    names.push_back(group.name());
  }
  if (settings.has_servers_on()) {
    const auto name = std::ranges::find(names, fold(settings.servers_on()), fold);
    refuse_if(name == names.end(), point, "servers_on", "there is no group " + quote(settings.servers_on()),
              suggestion(settings.servers_on(), names));
    refuse_if(*name != main_group && !find_group(settings, *name)->has_hosts(), point, "servers_on",
              "the group " + quote(*name) + " has no hosts of its own", "give it participants and `hosts`");
    settings.set_servers_on(*name);
  }
}

PointRequest request_of_group(const PointRequest& point, std::uint32_t group) {
  PointRequest request = point;
  request.settings = settings_of_group(point.settings, group);
  for (const auto& [key, origin] : point.origins) {
    if (const auto [owner, plain] = split_group(key); owner == group_name(point.settings, group)) {
      request.origins[plain] = origin;
    }
  }
  return request;
}

}  // namespace discobench

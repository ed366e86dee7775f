// A point's groups. The campaign's own participants count as group 0, and settings.groups follow.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>
#include "proto/results.pb.h"

namespace discobench {

/// What results call the campaign's own participants.
inline constexpr const char* main_group = "main";

/// `groups.GROUP.NAME`, or just the name if the group is empty.
std::string in_group(const std::string& group, const std::string& name);
/// The reverse.
std::pair<std::string, std::string> split_group(std::string_view name);

/// In any letter case; null if there is none.
const v1::Settings* find_group(const v1::Settings& settings, std::string_view name);
/// Adds it, in the order of the names, unless it is there.
v1::Settings& make_group(v1::Settings& settings, const std::string& name);

inline std::uint32_t group_count(const v1::Settings& settings) {
  return 1 + settings.groups_size();
}

std::string group_name(const v1::Settings& settings, std::uint32_t group);
/// Of all its points, the main one first; none if no point has groups.
std::vector<std::string> group_names(const v1::Campaign& campaign);

/// The group's own keys, over those that it takes from the campaign. It has no groups itself.
v1::Settings settings_of_group(const v1::Settings& settings, std::uint32_t group);

/// Whether its own participants, or a group's, are somebody's own program.
bool has_any_app(const v1::Settings& settings);
/// Whether its size is given in robots, as that of a topology or of a launcher is.
inline bool counts_robots(const v1::Settings& own) {
  return own.has_topology() || own.has_robots();
}
/// Each robot is an app, and only a run shows how many participants it starts.
inline bool is_launcher(const v1::Settings& own) {
  return own.has_robots() && !own.has_topology();
}
/// A plan has one for each launcher.
inline std::uint32_t planned_participants(const v1::Settings& own) {
  return is_launcher(own) ? own.robots() : own.participants();
}
bool has_any_robots(const v1::Settings& settings);
bool has_any_launcher(const v1::Settings& settings);
/// Whether the point stands for the user's own system, and not for the benchmark's.
bool is_own_system(const v1::Settings& settings);

/// Discovery servers, or routers.
inline bool has_servers(const v1::Settings& settings) {
  return settings.discovery() == v1::DISCOVERY_SERVER ||
         settings.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT ||
         settings.discovery() == v1::DISCOVERY_ROUTER_PER_HOST;
}

inline bool is_by_wire(const v1::Settings& settings) {
  return settings.completion() == v1::COMPLETION_WIRE;
}

/// Whether the keys of the campaign's own participants, or those that are a group's own, meet the condition.
template <typename Condition>
bool any_stated(const v1::Settings& settings, Condition condition) {
  return std::invoke(condition, settings) || std::ranges::any_of(settings.groups(), condition);
}

inline bool uses_discovery(const v1::Settings& settings, v1::Discovery mode) {
  return any_stated(settings, [&](const v1::Settings& own) { return own.discovery() == mode; });
}

inline bool has_computers(const v1::Settings& settings) {
  return any_stated(settings, [](const v1::Settings& own) { return own.computers() > 1; });
}

/// Whether its hosts have other interfaces or addresses than the lab's usual ones.
bool has_own_wiring(const v1::Settings& settings);

/// Places among the lab's hosts.
struct HostRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  bool operator==(const HostRange&) const = default;
};

/// The campaign's come first. A group without hosts of its own shares those.
HostRange hosts_of_group(const v1::Settings& settings, std::uint32_t group);
/// Where `servers` stand, or are the hubs.
HostRange hosts_of_servers(const v1::Settings& settings);
/// `hosts` and the groups' own, which are on the site's network.
std::uint32_t site_hosts(const v1::Settings& settings);
/// With the robots' further computers, which come last.
std::uint32_t all_hosts(const v1::Settings& settings);
std::uint32_t participants_in_groups(const v1::Settings& settings);

}  // namespace discobench

#include "common/schema/groups.hpp"

#include <algorithm>
#include <set>

#include "common/text.hpp"

namespace discobench {

std::string in_group(const std::string& group, const std::string& name) {
  return group.empty() ? name : "groups." + group + "." + name;
}

std::pair<std::string, std::string> split_group(std::string_view name) {
  const std::vector<std::string> parts = split(trim(name), '.');
  if (parts.size() != 3 || fold(parts[0]) != "groups" || parts[1].empty()) {
    return {"", std::string(name)};
  }
  return {parts[1], parts[2]};
}

const v1::Settings* find_group(const v1::Settings& settings, std::string_view name) {
  const auto found = std::ranges::find_if(settings.groups(), [&](const v1::Settings& group) {
    return group.name() == name || fold(group.name()) == fold(name);
  });
  return found == settings.groups().end() ? nullptr : &*found;
}

v1::Settings& make_group(v1::Settings& settings, const std::string& name) {
  auto& groups = *settings.mutable_groups();
  if (find_group(settings, name) == nullptr) {
    groups.Add()->set_name(name);
    std::ranges::sort(groups.pointer_begin(), groups.pointer_end(), {}, &v1::Settings::name);
  }
  return *std::ranges::find(groups, find_group(settings, name)->name(), &v1::Settings::name);
}

std::string group_name(const v1::Settings& settings, std::uint32_t group) {
  return group == 0 ? main_group : settings.groups(static_cast<int>(group) - 1).name();
}

std::vector<std::string> group_names(const v1::Campaign& campaign) {
  std::set<std::string> names;
  for (const v1::Point& point : campaign.points()) {
    for (const v1::Settings& group : point.settings().groups()) {
      names.insert(group.name());
    }
  }
  std::vector<std::string> all(names.empty() ? 0 : 1, main_group);
  all.insert(all.end(), names.begin(), names.end());
  return all;
}

v1::Settings settings_of_group(const v1::Settings& settings, std::uint32_t group) {
  v1::Settings whole = settings;
  whole.clear_groups();
  if (group == 0) {
    return whole;
  }
  const v1::Settings& own = settings.groups(static_cast<int>(group) - 1);
  // What makes the campaign's workload is not handed down.
  whole.clear_participants();
  whole.clear_topology();
  whole.clear_robots();
  whole.clear_computers();
  whole.clear_uplink();
  whole.clear_topics();
  whole.clear_topics_per_participant();
  whole.clear_writers_per_topic();
  whole.clear_readers_per_topic();
  whole.set_late_joiners(0);
  whole.clear_steps();
  if (own.has_middleware()) {
    whole.clear_app();
  }
  if (own.has_link_rate() || own.has_wifi()) {  // It is on another network
    whole.set_medium(v1::MEDIUM_SWITCHED);
    whole.clear_wifi();
    whole.clear_multicast_rate();
    whole.set_multicast_loss(0);
  }
  whole.MergeFrom(own);
  return whole;
}

bool has_any_app(const v1::Settings& settings) {
  return settings.has_app() || std::ranges::any_of(settings.groups(), &v1::Settings::has_app);
}

bool has_any_robots(const v1::Settings& settings) {
  return counts_robots(settings) || std::ranges::any_of(settings.groups(), counts_robots);
}

bool has_any_launcher(const v1::Settings& settings) {
  return is_launcher(settings) || std::ranges::any_of(settings.groups(), is_launcher);
}

bool is_own_system(const v1::Settings& settings) {
  return has_any_robots(settings) || settings.has_scenario();
}

HostRange hosts_of_group(const v1::Settings& settings, std::uint32_t group) {
  HostRange range{0, settings.hosts()};
  if (group == 0 || !settings.groups(static_cast<int>(group) - 1).has_hosts()) {
    return range;
  }
  for (int place = 0; std::cmp_less(place, group); ++place) {
    range = {range.first + range.count, settings.groups(place).hosts()};
  }
  return range;
}

HostRange hosts_of_servers(const v1::Settings& settings) {
  std::uint32_t group = group_count(settings) - 1;
  while (group > 0 && group_name(settings, group) != settings.servers_on()) {
    --group;
  }
  return hosts_of_group(settings, group);
}

std::uint32_t site_hosts(const v1::Settings& settings) {
  std::uint32_t hosts = settings.hosts();
  for (const v1::Settings& group : settings.groups()) {
    hosts += group.hosts();
  }
  return hosts;
}

std::uint32_t all_hosts(const v1::Settings& settings) {
  std::uint32_t hosts = settings.hosts() * std::max(1U, settings.computers());
  for (const v1::Settings& group : settings.groups()) {
    hosts += group.hosts() * std::max(1U, group.computers());
  }
  return hosts;
}

bool has_own_wiring(const v1::Settings& settings) {
  return has_computers(settings) || any_stated(settings, &v1::Settings::nat) ||
         std::ranges::count(settings.steps(), v1::STEP_ACTION_READDRESS, &v1::Step::action) > 0;
}

std::uint32_t participants_in_groups(const v1::Settings& settings) {
  std::uint32_t participants = 0;
  for (const v1::Settings& group : settings.groups()) {
    participants += planned_participants(group);
  }
  return participants;
}

}  // namespace discobench

#include "manager/advice/cures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

using System = const v1::Settings&;

bool is_fast_dds(System system) {
  return system.middleware().starts_with("fastdds") || system.has_app();
}

bool is_dds(System system) {
  return system.middleware() != "zenoh" && !system.has_app();
}

bool has_several_robots(System system) {
  return system.robots() > 1 && system.placement() == v1::PLACEMENT_ROBOT_PER_HOST;
}

constexpr std::uint32_t large_buffer = 4U << 20U;

constexpr auto all_cures = std::to_array<CureKind>({
    {"a server", "layout", "discovery=server",
     "a process that is always on, at an address that all robots know",
     "discovery while that process is down or out of reach", "Fast DDS", is_fast_dds},
    {"Fast DDS with a server", "layout middleware", "middleware=fastdds qos=default discovery=server",
     "another middleware, and a process that is always on, at an address that all robots know",
     "your QoS file, and discovery while that process is down or out of reach",
     "Another middleware than Fast DDS", [](System system) { return !is_fast_dds(system); }},
    {"a server on each robot", "layout", "discovery=server-per-robot",
     "a process on each robot, and a list of all robots on each console", "every topic between two robots",
     "Fast DDS, and robots", [](System system) { return is_fast_dds(system) && has_several_robots(system); }},
    {"a hub", "layout", "discovery=hub", "one host at an address that all robots know",
     "every topic between two hosts of which neither is the hub", "A DDS, and three hosts or more",
     [](System system) { return is_dds(system) && site_hosts(system) > 2; }},
    {"a list of peers", "layout", "discovery=unicast", "a list of all addresses on every host",
     "finding a host that is not on the list", "A DDS that multicasts",
     [](System system) { return is_dds(system) && system.discovery() == v1::DISCOVERY_MULTICAST; }},
    {"one process on each robot", "composition", "composition=robot",
     "rebuilding each robot's nodes as components of one process", "the isolation of a node that crashes",
     "A topology with several processes",
     [](System system) { return system.has_topology() && system.participants() > system.robots(); }},
    {"no parameter services", "endpoints", "node_services=false", "two options in each node's constructor",
     "`ros2 param`, and asking a node for the description of a type", "ROS 2 nodes",
     [](System system) { return system.has_endpoint_interval(); }},
    {"rarer announcements", "periods", "announcement_period=15s lease=60s", "a line in the QoS file",
     "noticing a crash in under a minute", "A DDS that announces more often, with a shorter lease",
     [](System system) {
       return is_dds(system) && system.announcement_period() < 15 && system.lease() <= 60;
     }},
    {"more frequent announcements", "periods", "announcement_period=0.5s",
     "a line in the QoS file, and more traffic for as long as the system runs", "",
     "A DDS that announces less often",
     [](System system) { return is_dds(system) && system.announcement_period() > 0.5; }},
    {"larger receive buffers", "buffers", "receive_buffer=4MiB",
     "a line in the QoS file, and raising net.core.rmem_max on every host", "", "A DDS with smaller buffers",
     [](System system) { return is_dds(system) && system.receive_buffer() < large_buffer; }},
    {"a staggered power-on", "start", "power_on=SPAN", "a delay in each robot's start-up",
     "having all robots at once, so its time includes the last robot's delay", "Robots that start together",
     [](System system) { return has_several_robots(system) && system.power_on() == 0; }},
    {"Fast DDS", "middleware", "middleware=fastdds qos=default", "another middleware on every host",
     "your QoS file", "Another middleware", [](System system) { return !is_fast_dds(system); }},
    {"Cyclone DDS", "middleware", "middleware=cyclonedds qos=default", "another middleware on every host",
     "your QoS file, and discovery servers", "Another middleware",
     [](System system) { return !system.has_app() && !system.middleware().starts_with("cyclonedds"); }},
    {"Zenoh", "middleware periods buffers layout", "middleware=zenoh qos=benchmark",
     "another middleware on every host, and a router on each",
     "your QoS file, and talking to any program that speaks DDS", "Another middleware", is_dds},
});

/// What means something else, or nothing, once that key has another value.
std::vector<std::string> keys_that_go_with(const std::string& key) {
  return split(key == "middleware"  ? "router_qos discovery servers transport announcement_period "
                                      "initial_announcements lease receive_buffer endpoint_multicast "
                                      "participant_ids in_process_shortcut interfaces key_agreement middleware"
               : key == "discovery" ? "servers endpoint_multicast discovery"
                                    : key,
               ' ');
}

void unset(PointRequest& request, const std::string& name) {
  const Field* key = find_key(name);
  assign(request.settings, key, {});
  request.origins.erase(name);
  for (v1::Settings& group : *request.settings.mutable_groups()) {
    assign(group, key, {});
    request.origins.erase(in_group(group.name(), name));
  }
}

}  // namespace

std::span<const CureKind> cure_kinds() {
  return all_cures;
}

std::string apply_cure(const CureKind& cure, std::uint32_t target, PointRequest& request) {
  constexpr std::uint32_t longest_span_s = 60;
  v1::Settings& settings = request.settings;
  std::vector<std::string> sets =
      split(replace_all(std::string(cure.keys), "SPAN",
                        fmt::format("{}s", std::min(2 * (target - 1), longest_span_s))),
            ' ');
  // A console or a base station is where people would put it.
  const auto station = std::ranges::find_if(
      settings.groups(), [](System group) { return group.has_hosts() && !counts_robots(group); });
  if (station != settings.groups().end() && !settings.has_servers_on() &&
      (sets.back() == "discovery=server" || sets.back() == "discovery=hub")) {
    sets.push_back("servers_on=" + station->name());
  }
  for (const std::string& set : sets) {
    const std::string key = set.substr(0, set.find('='));
    std::ranges::for_each(keys_that_go_with(key), [&](const std::string& one) { unset(request, one); });
    set_key(settings, find_key(key), set.substr(key.size() + 1));
    request.origins[key] = {"the cure " + quote(cure.name)};
  }
  return join(sets, " ");
}

std::string cure_page() {
  std::string text =
      "# Cures\n\n`discobench schema cures` writes this page. [`advise`](advise.md) tries each cure whose "
      "needs the system meets.\n"
      "Another DDS starts from its own defaults, and Zenoh from those of `rmw_zenoh`. Your keys for periods, "
      "buffers, transport and layout do not carry over to either.\n"
      "A server or a hub stands on the first group that has "
      "hosts of its own and no robots, if there is one.\n"
      "In the keys below, SPAN is 2 s for each further robot, and a minute at most.\n\n| Cure | Keys | Needs "
      "| It costs | It "
      "gives up |\n|---|---|---|---|---|\n";
  for (const CureKind& cure : all_cures) {
    text += fmt::format("| {} | `{}` | {} | {} | {} |\n", cure.name, cure.keys, cure.needs, cure.costs,
                        cure.gives_up);
  }
  return text;
}

}  // namespace discobench

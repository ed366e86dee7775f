// After a change, `discobench schema notices` writes docs/notices.md again.
#include "manager/points/layout_refusals.hpp"

#include <algorithm>

#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

bool is_per_robot(const v1::Settings& own) {
  return own.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT ||
         own.discovery() == v1::DISCOVERY_DOMAIN_PER_ROBOT;
}

/// The key that has the group's robots share hosts; empty if none does.
std::string key_that_shares_hosts(const InForce& at) {
  if (at.point.placement() != v1::PLACEMENT_ROBOT_PER_HOST) {
    return at.request.origins.contains("placement") || !at.request.origins.contains("hosts") ? "placement"
                                                                                             : "hosts";
  }
  return at.group > 0 && at.stated().hosts() < at.own.robots() ? "hosts" : "";
}

/// Empty if the lab's hosts stay as they are.
std::string key_of_wiring(const InForce& at) {
  return at.own.computers() > 1                                                                 ? "topology"
         : at.own.nat()                                                                         ? "nat"
         : std::ranges::count(at.own.steps(), v1::STEP_ACTION_READDRESS, &v1::Step::action) > 0 ? "scenario"
                                                                                                : "";
}

Found lacks_robots_to_bridge(const InForce& at) {
  const auto is_bridged = [](const v1::Settings& own) { return own.has_topology(); };
  return when(at.own.discovery() == v1::DISCOVERY_DOMAIN_PER_ROBOT &&
              (is_launcher(at.own) || !any_stated(at.point, is_bridged)));
}

}  // namespace

std::vector<Refusal> with_layout_refusals(std::vector<Refusal> table) {
  using enum Refusal::Outcome;
  using enum Refusal::Ground;
  const std::initializer_list<Refusal> entries{
      {"power-on-without-robots", "power_on robots", refused, meaning,
       [](const Asked& at) { return when(at.point.power_on() > 0 && !has_any_robots(at.point)); },
       "there are no robots to switch on", "give a `topology`, or space the participants with `stagger`"},
      {"nat-of-shared-hosts", "nat groups", refused, meaning,
       [](const Asked& at) { return when(at.own.nat() != at.point.nat() && !at.stated().has_hosts()); },
       "the group shares the campaign's hosts", "give it `hosts` of its own"},
      {"wiring-of-real-hosts", "topology nat scenarios", refused, lab,
       [](const InForce& at) { return blaming(key_of_wiring(at), when(!at.carries_frames)); },
       "only the local lab can give robots networks of their own, translate addresses or change them",
       "use --lab local:N"},
      {"computers-share-hosts", "placement hosts composition topology", refused, meaning,
       [](const InForce& at) {
         return blaming(
             at.own.composition() == v1::COMPOSITION_ROBOT ? "composition" : key_that_shares_hosts(at),
             when(at.own.computers() > 1, at.own.topology(), at.own.computers()));
       },
       "a robot of {topology} has {computers} computers, and each needs a host of its own",
       R"(leave the key out, or take "computer" out of a copy of the file)"},
      {"servers-share-hosts", "discovery placement hosts", skipped, meaning,
       [](const InForce& at) {
         return when(at.own.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT && at.given("discovery") &&
                     counts_robots(at.own) && !key_that_shares_hosts(at).empty());
       },
       "server-per-robot needs a host for each robot, so leave `hosts` and `placement` out"},
      {"layout-of-dds", "discovery middleware", skipped, middleware,
       [](const InForce& at) {
         return when(mechanism_of(at.own.discovery()) != at.own.discovery() &&
                         !at.hosts.front().testapps().at(at.own.middleware()).protocol().empty(),
                     spelling(at.own.discovery()), at.own.middleware());
       },
       "{layout} is a layout of DDS, and on {middleware} `router-per-host` and `router_qos` give the like"},
      {"bridge-without-topology", "discovery topology", skipped, meaning, lacks_robots_to_bridge,
       "domain-per-robot needs a `topology`, which says what the bridges carry"},
      {"layout-with-domains", "discovery domains", skipped, meaning,
       [](const InForce& at) {
         return when(is_per_robot(at.own) && at.point.domains() > 1, spelling(at.own.discovery()));
       },
       "{layout} keeps the robots apart itself, so it takes no `domains`"},
      {"servers-past-ids", "discovery robots", skipped, middleware,
       [](const InForce& at) {
         const double most = rules_of(find_key("servers")).max();
         return when(at.own.discovery() == v1::DISCOVERY_SERVER_PER_ROBOT && at.point.servers() > most, most);
       },
       "servers have ids for {most} robots"},
      {"hub-in-shared-process", "qos participants_per_process", skipped, middleware,
       [](const InForce& at) {
         return when(at.own.knows_only_hubs() && at.own.participants_per_process() > 1);
       },
       "the list of peers lacks localhost, so it is not known whether the participants of a process meet"},
      {"wiring-of-other-family", "transport topology nat scenarios", skipped, lab,
       [](const InForce& at) {
         return when(has_own_wiring(at.point) && at.own.transport() == v1::TRANSPORT_UDP6);
       },
       "robots' own networks, `nat` and `readdress` have only IPv4"},
      {"app-on-uplink", "app topology groups", skipped, lab,
       [](const InForce& at) {
         return when(at.own.has_app() && at.point.computers() > 1 && !at.stated().has_hosts());
       },
       "an app is kept to one interface, so beside robots of several computers it needs `hosts` of its own"}};
  table.insert(std::ranges::find(table, "too-few-hosts", &Refusal::code), entries);
  return table;
}

}  // namespace discobench

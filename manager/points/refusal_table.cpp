// After a change, `discobench schema notices` writes docs/notices.md again.
#include "manager/points/refusal_table.hpp"
#include "common/text.hpp"
#include "manager/points/layout_refusals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "manager/plan/crowd.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/network.hpp"
#include "manager/plan/obstacles.hpp"
#include "manager/points/values/defaults.hpp"
#include "manager/points/values/distros.hpp"
#include "manager/points/values/exchange.hpp"
#include "manager/points/values/model_keys.hpp"
#include "manager/points/values/wifi.hpp"
#include "proto/counters.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// The first of these keys that has a value; empty if none has.
std::string first_set(const v1::Settings& settings, std::initializer_list<const char*> keys) {
  const auto* const found = std::ranges::find_if(
      keys, [&](const char* key) { return value_of(settings, find_key(key)) != Value{}; });
  return found == keys.end() ? "" : *found;
}

const char* topics_key(const v1::Settings& settings) {
  return settings.has_topics_per_participant() ? "topics_per_participant" : "topics";
}

/// Whether the keys of the benchmark's own workload give its endpoints.
bool deals_endpoints(const Asked& at) {
  return at.group == 0 && !is_exchange(at.point.test()) && !counts_robots(at.point);
}

const v1::Tuning& wire_tuning(const InForce& at) {
  return at.own.has_app() ? at.resolved().configuration.tuning() : at.resolved().resolution.in_force();
}

/// `is_app` is whether the group's program is one, or may turn out to be.
Found lacks_topology(const Asked& at, bool is_app) {
  std::string key = first_set(at.stated(), {"robot_topics", "composition"});
  if (key.empty() && !is_app) {
    key = first_set(at.stated(), {"robots"});
  }
  // Beside robots, a plain group's participants are nodes.
  if (key.empty() && (at.group == 0 || !counts_robots(at.point) || is_launcher(at.own))) {
    key = is_app ? first_set(at.stated(), {"ros_endpoints"})
                 : first_set(at.stated(), {"ros_endpoints", "ros_distro"});
  }
  if (!at.own.has_topology() && !key.empty()) {
    return blaming(key);
  }
  return blaming("placement", when(at.point.has_placement() && !has_any_robots(at.point)));
}

constexpr std::string_view topology_hint =
    "name a topology file, or leave the key out; `hosts` counts machines, and `robots` also counts the "
    "copies of "
    "an `app`";

Found has_distros_apart(const InForce& at) {
  for (const v1::RosDistro newer : {v1::ROS_DISTRO_JAZZY, v1::ROS_DISTRO_KILTED}) {
    if (at.group == 0 && has_distro(at.point, v1::ROS_DISTRO_HUMBLE) && has_distro(at.point, newer)) {
      return when(true, spelling(newer));
    }
  }
  return std::nullopt;
}

Found lacks_release(const Plannable& at) {
  const bool of_servers = at.group == 0 && at.setup.servers;
  const std::string& absent = (of_servers ? *at.setup.servers : at.resolved()).release_absent;
  return when(!absent.empty(), absent);
}

Found models_shared_hosts(const Asked& at) {
  const auto key = std::ranges::find_if(
      model_keys(), [&](const Field* one) { return at.group > 0 && value_of(at.stated(), one) != Value{}; });
  return key == model_keys().end() || at.stated().has_hosts() ? std::nullopt : blaming((*key)->name());
}

Found lacks_access_point(const Asked& at) {
  for (const char* key : {"access_point_queue", "multicast_to_unicast"}) {
    if (at.request.origins.contains(in_group(at.group == 0 ? "" : at.own.name(), key)) &&
        !at.stated().has_wifi()) {
      return blaming(key);
    }
  }
  return std::nullopt;
}

Found lacks_radio_rate(const Asked& at) {
  for (const bool basic : {false, true}) {
    const char* const key = basic ? "multicast_rate" : "link_rate";
    if (!at.stated().has_wifi() ||
        !at.request.origins.contains(in_group(at.group == 0 ? "" : at.own.name(), key))) {
      continue;
    }
    std::vector<std::string> nearest;
    for (const double rate : rates_around(radio_rates(at.own.wifi(), basic),
                                          basic ? at.own.multicast_rate() : at.own.link_rate())) {
      nearest.push_back(format_number(rate) + "Mbit");
    }
    if (Found found = when(!nearest.empty(), spelling(at.own.wifi()), basic ? "basic" : "own")) {
      found->remedy = {
          {std::string(basic ? "see the access point's settings"
                             : "give the rate that `iw dev wlan0 link` shows, and not what `iperf3` sees") +
           ". This standard's nearest: " + join(nearest, " and ")}};
      return blaming(key, found);
    }
  }
  return std::nullopt;
}

Found models_real_hosts(const Asked& at) {
  for (const v1::Key::Model part : {v1::Key::CPUS, v1::Key::LINKS}) {
    if (const Field* key = at.carries_frames ? nullptr : model_key(at.request, part)) {
      return blaming(key->name(), when(true, part == v1::Key::CPUS ? "cores" : "links"));
    }
  }
  return std::nullopt;
}

Found outgrows_lab(const InForce& at) {
  const v1::Settings& point = at.point;
  const std::size_t in_lab = at.hosts.size();
  const std::uint32_t needed = all_hosts(point);
  const bool by_robots = point.placement() == v1::PLACEMENT_ROBOT_PER_HOST;
  if (needed <= in_lab || (by_robots && at.request.goals->search && !at.is_first)) {
    return std::nullopt;
  }
  std::string key = by_robots ? largest_crowd(point).key : "hosts";
  std::uint32_t of_groups = 0;  // That they were given
  for (const v1::Settings& group : point.groups()) {
    if (const std::string own = in_group(group.name(), "hosts"); at.given(own) && group.has_hosts()) {
      of_groups += group.hosts();
      key = point.hosts() <= in_lab ? own : key;
    }
  }
  std::string hint =
      needed <= max_local_hosts
          ? fmt::format("use a larger lab, such as --lab local:{}", needed)
          : fmt::format("use a larger lab; the local one has at most {} hosts", max_local_hosts);
  if (by_robots && of_groups < in_lab && !has_computers(point)) {
    hint += fmt::format(". Or let the robots share hosts, with `placement: spread` or `hosts: {}`",
                        in_lab - of_groups);
  }
  const bool plain = key == "hosts" && needed == point.hosts();
  return Match{.values = {field_value(needed), plain, !plain, by_robots, field_value(in_lab)},
               .key = key,
               .remedy = {{hint}}};
}

Found lacks_middleware(const InForce& at) {
  // The first host answers for all.
  for (const std::span<const v1::Host> hosts : {at.hosts.first(1), at.own_hosts()}) {
    for (const v1::Host& host : hosts) {
      if (const std::string& absent = host.testapps().at(at.own.middleware()).absent(); !absent.empty()) {
        return when(true, absent);
      }
    }
  }
  return std::nullopt;
}

/// What `condition` finds on the first of the group's hosts on which it holds.
template <typename OnHost>
Found on_any_host(const InForce& at, OnHost condition) {
  for (const v1::Host& host : at.own_hosts()) {
    if (Found found = condition(host)) {
      return found;
    }
  }
  return std::nullopt;
}

Found lacks_receive_buffer(const InForce& at) {
  return on_any_host(at, [&](const v1::Host& host) {
    // The kernel reports twice what it grants, and the library goes by that.
    const std::uint64_t least = at.resolved().resolution.least_receive_buffer();
    Found found = when(host.rmem_max_bytes() != 0 && 2 * host.rmem_max_bytes() < least, least,
                       host.rmem_max_bytes(), host.name());
    if (found) {
      found->remedy = {{"raise that"}, cures::receive_buffer_of(at.point, host.rmem_max_bytes())};
    }
    return found;
  });
}

/// The settings of the point's smallest domain and of its largest, as if each were the only one.
std::vector<v1::Settings> extreme_domains(const v1::Settings& point) {
  std::vector<v1::Settings> both(2, point);
  both[0].set_participants(point.participants() / point.domains());
  both[1].set_participants(largest_domain(point));
  std::ranges::for_each(both, [](v1::Settings& one) { one.set_domains(1); });
  return both;
}

Found has_too_many_topics(const InForce& at) {
  if (deals_endpoints(at) && !counts_endpoints(at.point)) {
    for (const v1::Settings& domain : extreme_domains(at.point)) {
      if (const std::uint64_t topics = topics_in_largest_domain(domain); 2 * topics > domain.participants()) {
        return blaming(topics_key(domain), when(true, topics, 2 * topics, domain.participants()));
      }
    }
  }
  return std::nullopt;
}

Found takes_over_a_year(const InForce& at) {
  constexpr double year_s = 365 * 86400;
  const v1::Settings& point = at.point;
  double steps_s = 0;
  for (const v1::Step& step : point.steps()) {
    steps_s += step.times() * step.for_s();
  }
  const double starts_s =
      point.stagger() * (planned_participants(point) + all_joiners(point) + participants_in_groups(point));
  return when(slowdown_of(point).real_seconds(
                  ModelledTime(starts_s + point.power_on() + point.idle() + steps_s)) > Seconds(year_s),
              steps_s > 0            ? "this scenario"
              : point.power_on() > 0 ? "this `power_on`"
                                     : "this `stagger` and `idle`");
}

/// Cyclone DDS hears the other's group only where Fast DDS has joined it on the same host, and Fast DDS hears
/// only its own.
Found has_vendors_apart(const Plannable& at) {
  std::vector<std::string> vendors;
  for (std::uint32_t group = 0; at.group == 0 && group < at.setup.groups.size(); ++group) {
    const v1::Settings own = settings_of_group(at.point, group);
    if (own.transport() != v1::TRANSPORT_UDP6 || own.discovery() != v1::DISCOVERY_MULTICAST ||
        at.setup.groups[group].resolved->resolution.ports_probed() > 0) {
      return std::nullopt;  // Announcements to a list of peers reach all
    }
    vendors.push_back(at.hosts.front().testapps().at(own.middleware()).library().vendor());
  }
  if (std::ranges::count(vendors, "Fast DDS") == 0 || std::ranges::count(vendors, "Cyclone DDS") == 0) {
    return std::nullopt;
  }
  std::map<std::string, std::set<std::uint32_t>> hosts_of;
  for (const PlannedParticipant& one : at.setup.plan(at.point, at.hosts).participants) {
    if (one.phase == 0) {
      hosts_of[vendors[one.group]].insert(one.host);
    }
  }
  if (hosts_of["Fast DDS"].empty() || std::ranges::includes(hosts_of["Fast DDS"], hosts_of["Cyclone DDS"])) {
    return std::nullopt;
  }
  return Match{.remedy = {cures::unicast_discovery(at.point, at.hosts.front()), cures::over_udp4(at.point)}};
}

}  // namespace

const std::vector<Refusal>& refusal_table() {
  using enum Refusal::Outcome;
  using enum Refusal::Ground;
  constexpr Refusal::ByPlanner by_planner;
  static const std::vector<Refusal> table = with_layout_refusals({
      // Workloads
      {"topics-twice", "topics_per_participant topics", refused, meaning,
       [](const Asked& at) { return when(at.own.has_topics() && at.own.has_topics_per_participant()); },
       "both topics and topics_per_participant are given", "keep one"},
      {"key-needs-topology", "robots robot_topics ros_endpoints ros_distro composition placement", refused,
       meaning,
       [](const Asked& at) { return lacks_topology(at, at.own.has_app() || at.given("middleware")); },
       "this key needs a `topology`", topology_hint},
      {"topology-gives-key",
       "participants topics topics_per_participant writers_per_topic readers_per_topic topology robots",
       refused, meaning,
       [](const Asked& at) {
         return counts_robots(at.own)
                    ? blaming(first_set(at.own, {"participants", "topics", "topics_per_participant",
                                                 "writers_per_topic", "readers_per_topic"}),
                              when(true, is_launcher(at.own) ? "launcher" : "topology"))
                    : std::nullopt;
       },
       "the {source} gives this", "leave the key out, and set the size with `robots`"},
      {"robots-give-hosts", "hosts placement", refused, meaning,
       [](const Asked& at) {
         return when(at.group == 0 && at.given("hosts") &&
                     at.point.placement() == v1::PLACEMENT_ROBOT_PER_HOST);
       },
       "with `placement: robot-per-host`, the robots give this", "leave it out"},
      {"domains-past-robots", "domains robots", refused, meaning,
       [](const Asked& at) {
         const std::uint32_t robots = std::max(1U, at.point.robots());
         return when(counts_robots(at.point) && robots < at.point.domains(), robots, at.point.domains());
       },
       "{robots:#robot} cannot fill {domains} domains", "each domain needs a robot"},
      {"servers-without-hosts", "servers_on groups", refused, meaning,
       [](const Asked& at) {
         return when(at.group > 0 && at.own.name() == at.point.servers_on() && !at.stated().has_hosts(),
                     at.own.name());
       },
       "the group '{group}' has no hosts of its own", "give it participants and `hosts`"},

      // Tests and searches
      {"discovery-transport", "transport test", refused, meaning,
       [](const Asked& at) {
         return when(!is_exchange(at.own.test()) && needs_one_host(at.own.transport()),
                     spelling(at.own.transport()));
       },
       "{transport} is for latency and throughput",
       "for discovery within a host, use udp4+shm; within a process, `participants_per_process`",
       "`shm` and `intraprocess` name the path of samples"},
      {"exchange-transport", "transport test", refused, meaning,
       [](const Asked& at) {
         return when(is_exchange(at.own.test()) && at.own.transport() == v1::TRANSPORT_UDP4_PLUS_SHM);
       },
       "udp4+shm is for discovery", "latency and throughput are measured over one transport",
       "Samples take one transport, so use udp4 or shm"},
      {"exchange-hosts", "hosts test", refused, meaning,
       [](const Asked& at) {
         return when(is_exchange(at.own.test()) && at.own.hosts() > 2, spelling(at.own.test()),
                     at.own.hosts());
       },
       "the {test} test has one sender and one receiver, and cannot use {hosts} hosts", "use 1 or 2"},
      {"length-twice", "sample_count duration", refused, meaning,
       [](const Asked& at) { return when(at.own.has_duration() && at.own.has_sample_count()); },
       "both duration and sample_count are given", "keep one"},
      {"timeout-ends-exchange", "timeout duration warmup sample_count burst_interval", refused, meaning,
       [](const Asked& at) {
         const double planned_s = planned_seconds(at.own);
         return when(is_exchange(at.own.test()) && at.own.timeout() <= planned_s, at.own.timeout(),
                     planned_s);
       },
       "{timeout_s} s would end every run, since warming up and measuring take {planned_s} s",
       "raise it, or leave it out"},
      {"search-of-exchange", "search test", refused, meaning,
       [](const Asked& at) { return when(at.request.goals->search && is_exchange(at.own.test())); },
       "only a discovery test can be searched", "leave it out"},
      {"search-with-stop", "stop_after search", refused, meaning,
       [](const Asked& at) { return when(at.request.goals->search && at.own.stop_after() > 0); },
       "a search decides for itself when to stop", "leave it out, or set it to `never`"},
      {"timeout-within-budget", "timeout search", refused, meaning,
       [](const Asked& at) {
         const double budget_s =
             budget_as_timeout_s(at.request.goals->search.value_or(v1::Search()), at.point);
         return when(at.point.timeout() < budget_s, budget_s, !is_modelled(at.point));
       },
       "it would end runs that are still within the search's budget, {budget_s} s{real:? of real time}",
       "leave it out, for twice the budget"},

      // A modelled lab
      {"model-of-shared-hosts",
       "host_cores core_speed link_rate link_delay link_jitter medium multicast_rate multicast_loss wifi "
       "groups",
       refused, meaning, models_shared_hosts, "the group shares the campaign's hosts",
       "give it `hosts` of its own", "A group has one of these keys, and no `hosts`"},
      {"cores-of-one-group", "host_cores groups", refused, lab,
       [](const Asked& at) { return when(is_modelled(at.own) && !is_modelled(at.point)); },
       "the cores of all hosts are modelled, or of none", "give the campaign `host_cores` too",
       "All hosts are on one clock"},
      {"medium-of-one-group", "medium multicast_rate groups", refused, meaning,
       [](const Asked& at) {
         return at.group > 0 && !at.stated().has_link_rate() && !at.stated().has_wifi()
                    ? blaming(first_set(at.stated(), {"medium", "multicast_rate"}))
                    : std::nullopt;
       },
       "the group is on the campaign's network", "give it a `link_rate` of its own",
       "A group has one of these keys, and no `link_rate`"},
      {"auto-without-cores", "slowdown host_cores", refused, meaning,
       [](const Asked& at) {
         return when(at.own.has_slowdown() && at.own.slowdown() == 0 && !is_modelled(at.own));
       },
       "`auto` needs `host_cores`: without stated CPUs, the times depend on the factor",
       "add `host_cores`, or give a number"},
      {"speed-without-cores", "core_speed host_cores", refused, meaning,
       [](const Asked& at) {
         return when(at.given("core_speed") && at.stated().has_core_speed() && !is_modelled(at.own));
       },
       "this applies only to modelled cores", "add `host_cores`"},
      {"wifi-with-medium", "medium wifi", refused, meaning,
       [](const Asked& at) {
         return when(at.own.has_wifi() &&
                     at.request.origins.contains(in_group(at.group == 0 ? "" : at.own.name(), "medium")));
       },
       "with `wifi`, the hosts share the air by the standard's own rules", "leave `medium` or `wifi` out"},
      {"access-point-without-wifi", "access_point_queue multicast_to_unicast wifi", refused, meaning,
       lacks_access_point, "this applies only to an access point",
       "put it beside the `wifi` of that access point"},
      {"rate-not-in-standard", "link_rate multicast_rate wifi", refused, meaning, lacks_radio_rate,
       "with `wifi: {wifi}` this is the radio's {kind} rate, and that standard has no such one", ""},
      {"jitter-past-delay", "link_jitter link_delay", refused, meaning,
       [](const Asked& at) { return when(at.own.link_jitter() > at.own.link_delay()); },
       "it is more than `link_delay`, so frames would arrive before they are sent",
       "give a `link_delay` that is at least as long"},
      {"multicast-past-link", "multicast_rate link_rate", refused, meaning,
       [](const Asked& at) {
         return when(at.own.link_rate() > 0 && at.own.multicast_rate() > at.own.link_rate());
       },
       "it is more than `link_rate`", "lower it, or leave it out"},
      {"medium-without-rate", "medium link_rate", refused, meaning,
       [](const Asked& at) {
         return when(at.own.medium() == v1::MEDIUM_SHARED && !at.given("link_rate") &&
                     !at.own.has_multicast_rate());
       },
       "there is no rate to share", "add `link_rate`"},
      {"model-of-real-hosts",
       "host_cores link_rate link_delay link_jitter medium multicast_rate multicast_loss wifi", refused, lab,
       models_real_hosts, "only the local lab can be modelled, and real hosts have their own {part}",
       "leave it out, or use --lab local:N"},

      // Apps and topologies
      {"app-with-topology", "topology app", refused, meaning,
       [](const InForce& at) { return when(at.own.has_app() && at.own.has_topology()); },
       "an app has its own endpoints",
       "give it `participants`, or `robots` if it launches one; beside a topology, make it a group, or give "
       "the group a `middleware`"},
      {"key-needs-app", "robots ros_distro middleware", refused, meaning,
       [](const InForce& at) {
         return is_launcher(at.own) || at.group == 0 ? lacks_topology(at, at.own.has_app()) : std::nullopt;
       },
       "this key needs a `topology`", topology_hint, "The `middleware` turns out to be no app"},
      {"app-without-wire", "completion app", refused, middleware,
       [](const InForce& at) { return when(at.own.has_app() && !is_by_wire(at.own)); },
       "an app tells nobody of its matches", "leave it out, or use `wire`"},
      {"no-processes", "composition topology", refused, meaning,
       [](const InForce& at) {
         const TopologyFile* file = at.fleet();
         return file != nullptr && !file->names_processes && at.own.composition() == v1::COMPOSITION_PROCESS
                    ? Found(Match{.origin = Origin{file->path, file->topology.nodes.front().line}})
                    : std::nullopt;
       },
       "`composition: process` is asked for, and no node has a `process`",
       R"(give the nodes that share one the same "process": "NAME", or use `composition: node` or `robot`)"},
      {"ros-endpoints-twice", "ros_endpoints topology", refused, meaning,
       [](const InForce& at) {
         return when(at.fleet() != nullptr && at.fleet()->has_ros_endpoints && at.own.ros_endpoints());
       },
       "the topology has ROS 2's own endpoints already, as one from a capture does",
       "leave `ros_endpoints` out"},
      {"distros-apart", "ros_distro groups", skipped, middleware, has_distros_apart,
       "humble and {distro} cannot share a graph: their samples of ros_discovery_info differ, which crashes "
       "Humble's nodes",
       "", "Its ids have 24 bytes, and later ones 16. On Zenoh their keys differ"},

      // The lab's hosts. The conditions below these may take it that the point has its hosts and its
      // programs.
      {"too-few-hosts", "hosts robots groups late_joiners", refused, lab, outgrows_lab,
       "{needed}{asked:? are asked for}{in_all:? hosts are needed in all}{by_robots:?, with one for each "
       "robot}, and the lab has {hosts}"},
      {"search-past-hosts", "search robots", skipped, lab,
       [](const InForce& at) { return when(all_hosts(at.point) > at.hosts.size(), at.hosts.size()); },
       "past the lab's {hosts} hosts", "", "A search may never reach that many robots"},
      {"middleware-absent", "middleware", skipped, lab, lacks_middleware, "{how_to_add}", "",
       "A host lacks a middleware that the build may leave out"},

      // Completion by the wire
      {"wire-of-middleware", "completion middleware", skipped, middleware,
       [](const InForce& at) {
         return when(
             is_by_wire(at.own) && !at.own_hosts().front().testapps().at(at.own.middleware()).by_wire(),
             at.own.middleware());
       },
       "completion cannot be read from the wire with {middleware}", "",
       "It needs the acknowledgements of RTPS"},
      {"wire-with-security", "completion app security", skipped, middleware,
       [](const InForce& at) { return when(is_by_wire(at.own) && at.resolved().configuration.secure()); },
       "completion cannot be read from the wire with DDS Security", "", "The announcements may be encrypted"},
      {"wire-with-static", "completion app discovery", skipped, middleware,
       [](const InForce& at) {
         return when(is_by_wire(at.own) && wire_tuning(at).discovery() == v1::DISCOVERY_STATIC);
       },
       "completion cannot be read from the wire with static discovery", "", "No endpoint is announced"},
      {"wire-without-udp", "completion app transport", skipped, middleware,
       [](const InForce& at) {
         const v1::Transport transport = wire_tuning(at).transport();
         return when(is_by_wire(at.own) &&
                         (!is_udp(transport) || at.resolved().resolution.discovers_by_shared_memory()),
                     spelling(transport));
       },
       "completion cannot be read from the wire with {transport}", "",
       "Fast DDS before 2.12 discovers through shared memory, and each library has its own protocol over "
       "TCP"},
      {"wire-in-shared-process", "completion app participants_per_process", skipped, middleware,
       [](const InForce& at) { return when(is_by_wire(at.own) && at.own.participants_per_process() > 1); },
       "completion cannot be read from the wire with several participants in a process", "",
       "The libraries can match those in memory, without a datagram"},
      {"app-on-loopback", "app", skipped, lab,
       [](const InForce& at) {
         return when(at.own.has_app() && at.own_hosts().front().address4().starts_with("127."));
       },
       "an app would send on all of this machine's networks, since the lab has none of its own"},

      // Transports
      {"transport-within-host", "transport hosts", skipped, middleware,
       [](const InForce& at) {
         return when(needs_one_host(at.own.transport()) && at.own.hosts() > 1, spelling(at.own.transport()));
       },
       "the transport {transport} works within one host, so it needs `hosts: 1`"},
      {"loss-without-network", "loss transport", skipped, middleware,
       [](const InForce& at) {
         return when(at.point.loss() > 0 && needs_one_host(at.point.transport()),
                     spelling(at.point.transport()));
       },
       "`loss` drops packets, and the transport {transport} has none"},
      {"loss-in-stream", "loss transport", skipped, lab,
       [](const InForce& at) {
         return when(at.point.loss() > 0 && !is_udp(at.point.transport()) && !at.carries_frames,
                     spelling(at.point.transport()));
       },
       "on real hosts `loss` drops UDP datagrams, and the transport {transport} has none", "",
       "Only the local lab can drop a stream's frames"},
      {"key-without-udp", "security transport", skipped, middleware,
       [](const InForce& at) {
         return when(at.setup.security->protection != v1::PROTECTION_NONE && !is_udp(at.point.transport()),
                     spelling(at.point.transport()));
       },
       "a pre-shared key protects UDP datagrams, and the transport {transport} has none", "",
       "The libraries have no such keys, and the tap can stand in for them only where a datagram is a whole "
       "message"},
      {"security-within-process", "security transport", skipped, middleware,
       [](const InForce& at) {
         return when(at.own.transport() == v1::TRANSPORT_INTRAPROCESS &&
                     at.resolved().configuration.secure());
       },
       "samples that stay in one process bypass DDS Security"},
      {"slowed-tcp-outage", "scenarios transport slowdown", skipped, lab,
       [](const InForce& at) {
         return when(is_tcp(at.point.transport()) && is_emulated(at.point) && !at.carries_frames &&
                     std::ranges::any_of(at.point.steps(), is_network_fault, &v1::Step::action));
       },
       "after an outage TCP recovers by the kernel's timers, which slowed clocks do not reach", "",
       "On real hosts"},

      {"tcp-past-timers", "slowdown transport scenarios loss", skipped, lab,
       [](const InForce& at) { return when(outlasts_tcp_timers(at.point)); },
       "on this slowed clock TCP would have to wait longer than the kernel's timers allow", "",
       "See [TCP on a slowed clock](faults.md#tcp-on-a-slowed-clock)"},

      // Libraries, and groups that could never meet
      {"unsupported", "middleware", skipped, middleware,
       [](const InForce& at) {
         const std::string& reason = at.resolved().resolution.unsupported();
         return when(!reason.empty(), reason);
       },
       "{reason}", "",
       "The test application says what its library cannot do: see [Middlewares](middleware.md)"},
      {"protocols-apart", "middleware groups", skipped, middleware,
       [](const InForce& at) {
         const auto& testapps = at.hosts.front().testapps();
         return when(
             testapps.at(at.own.middleware()).protocol() != testapps.at(at.point.middleware()).protocol(),
             at.own.middleware(), at.point.middleware());
       },
       "{middleware} and {other} speak different protocols"},
      {"transports-apart", "transport groups", skipped, middleware,
       [](const InForce& at) {
         const auto family = [](const v1::Settings& one) {
           return std::tuple(one.transport() == v1::TRANSPORT_UDP6, is_tcp(one.transport()),
                             one.transport() == v1::TRANSPORT_TLS);
         };
         return when(family(at.own) != family(at.point), spelling(at.own.transport()),
                     spelling(at.point.transport()));
       },
       "it uses {transport}, and the others {other}"},
      {"discoveries-apart", "discovery groups", skipped, middleware,
       [](const InForce& at) {
         const auto protocol = [](const v1::Settings& one) {
           return has_servers(one)                          ? v1::DISCOVERY_SERVER
                  : one.discovery() == v1::DISCOVERY_STATIC ? v1::DISCOVERY_STATIC
                                                            : v1::DISCOVERY_MULTICAST;
         };
         return when(protocol(at.own) != protocol(at.point), spelling(at.own.discovery()),
                     spelling(at.point.discovery()));
       },
       "it uses {discovery} discovery, which cannot match the others' {other} discovery"},
      {"only-discovery", "test middleware", skipped, middleware,
       [](const InForce& at) {
         return on_any_host(at, [&](const v1::Host& host) {
           return when(is_exchange(at.own.test()) && !host.testapps().at(at.own.middleware()).exchange(),
                       at.own.middleware(), host.name());
         });
       },
       "the test application {middleware} on {host} measures only discovery"},
      {"buffer-past-limit", "receive_buffer qos", skipped, lab, lacks_receive_buffer,
       "the QoS needs a receive buffer of {needed_bytes} bytes, and net.core.rmem_max is {limit_bytes} on "
       "{host}"},
      {"no-address", "transport", skipped, lab,
       [](const InForce& at) {
         return on_any_host(at, [&](const v1::Host& host) {
           return when(address_of(host, at.own.transport()).empty(), host.name(),
                       spelling(at.own.transport()), host.interface());
         });
       },
       "{host} has no address for {transport} on {interface}"},
      {"known-limit", "known_limits participants middleware", skipped, middleware,
       [](const InForce& at) {
         const v1::Resolution& resolution = at.resolved().resolution;
         return when(
             at.point.known_limits() == v1::KNOWN_LIMITS_SKIP && is_past_known_limit(at.point, resolution),
             resolution.known_limit().reason());
       },
       "{limit} (`known_limits: run` tries it anyway)", "",
       "See [the known limits](middleware.md#known-limits)"},

      // Sizes
      {"too-many-domains", "domains participants", refused, meaning,
       [](const InForce& at) {
         return when(deals_endpoints(at) && at.point.participants() < 2 * at.point.domains(),
                     at.point.participants(), at.point.domains());
       },
       "{participants} participants are too few for {domains} domains",
       "each domain needs a writer and a reader"},
      {"rest-twice", "writers_per_topic readers_per_topic", refused, meaning,
       [](const InForce& at) {
         return blaming(
             at.given("writers_per_topic") ? "writers_per_topic" : "readers_per_topic",
             when(counts_endpoints(at.own) && at.own.writers_per_topic() + at.own.readers_per_topic() == 0));
       },
       "writers and readers cannot both be the rest", "give a number for one of them"},
      {"no-rest", "participants writers_per_topic readers_per_topic", refused, meaning,
       [](const InForce& at) {
         const auto [fewer, more] = std::minmax({at.own.writers_per_topic(), at.own.readers_per_topic()});
         const std::uint32_t size = at.point.participants() / std::max(1U, at.point.domains());
         return when(counts_endpoints(at.own) && fewer == 0 && more >= size, size);
       },
       "of {participants} in a domain, none is left for the `rest`, so nothing would match",
       "use more participants, or give both counts"},
      {"too-many-topics", "topics topics_per_participant participants", refused, meaning, has_too_many_topics,
       "{topics} topics need {needed} participants with one endpoint each, and a domain has {participants}",
       "use fewer topics, or give writers_per_topic and readers_per_topic"},
      {"too-many-endpoints", "topics topics_per_participant writers_per_topic readers_per_topic", refused,
       lab,
       [](const InForce& at) {
         const std::uint64_t endpoints =
             deals_endpoints(at) ? endpoints_in_largest_domain(at.point) * at.point.domains() : 0;
         return blaming(topics_key(at.point), when(endpoints > max_endpoints, endpoints, max_endpoints));
       },
       "{endpoints} endpoints are past the limit of {limit}", "use fewer topics, writers or readers"},
      {"too-many-static-endpoints", "discovery topics writers_per_topic readers_per_topic", refused,
       middleware,
       [](const InForce& at) {
         const std::uint64_t endpoints = counts_endpoints(at.own) ? endpoints_in_largest_domain(at.point) : 0;
         return when(at.point.discovery() == v1::DISCOVERY_STATIC && endpoints > max_static_endpoints,
                     max_static_endpoints, endpoints);
       },
       "static discovery can number {limit} endpoints, not {endpoints}",
       "use fewer topics, writers or readers"},
      {"too-many-servers", "servers hosts", refused, middleware,
       [](const InForce& at) {
         constexpr std::uint32_t on_a_host =
             (port::unicast_offset - port::server_offset) / port::participant_gain;
         return when(!at.point.server_on_each_host() &&
                         servers_in_domain(at.point) > on_a_host * hosts_of_servers(at.point).count,
                     at.point.servers(), +on_a_host);
       },
       "{servers} are asked for, and a host has ports for {most} of a domain",
       "use fewer servers or more hosts"},
      {"over-a-year", "slowdown stagger idle scenarios", refused, lab, takes_over_a_year,
       "with {keys}, one run would take over a year", "lower one of them"},

      // Plans
      {"domain-unusable", "domain domains participants security", refused, lab, by_planner, "{cause}", "",
       "The ports do not fit below the hosts' ephemeral ones, the governance file does not cover the domain, "
       "or other programs use it"},
      {"topology-unplannable", "topology robots groups uplink", refused, meaning, by_planner, "{cause}", "",
       "The uplink is no computer, no match would cross participants, two topologies give one topic "
       "different types, or the robots have "
       "more participants or endpoints than any point may"},
      {"scenario-unplayable", "scenarios probe_interval", skipped, meaning, by_planner, "{cause}", "",
       "The point lacks a step's target, or test applications on two hosts for the probe. The campaign is "
       "refused if no point can "
       "play the scenario"},
      {"past-resources", "participants robots late_joiners sample_size", refused, lab, by_planner, "{cause}",
       "",
       "A machine lacks the memory, the threads or the descriptors. A search skips such a size, if a smaller "
       "one fits"},
      {"vendors-apart", "transport middleware groups", skipped, middleware, has_vendors_apart,
       "over IPv6, Fast DDS announces to the multicast group ff1e::ffff:efff:1 and Cyclone DDS to "
       "ff02::ffff:239.255.0.1, so they do not find each other between hosts"},
      {"release-absent", "ros_distro middleware", skipped, lab, lacks_release, "{how_to_add}", "",
       "A host lacks [the distro's release](ros2.md#distros) of the library. `--dry-run` still plans the "
       "point"},
  });
  return table;
}

}  // namespace discobench

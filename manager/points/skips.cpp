// Why the lab's libraries cannot run a point.
#include <fmt/format.h>

#include <set>

#include "common/schema/clock.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/limits.hpp"
#include "manager/points/points.hpp"

namespace discobench {
namespace {

/// A test application of an earlier discobench passes over what it does not know.
std::string why_too_old(const v1::Settings& own, const GroupSetup& group,
                        const v1::Description& description) {
  const v1::Tuning& wanted = group.resolved->configuration.tuning();
  const v1::Resolution& resolution = group.resolved->resolution;
  if (!resolution.has_in_force() || own.has_app()) {
    return {};
  }
  if (resolution.in_force().discovery() == v1::DISCOVERY_SERVER && !resolution.in_force().has_servers() &&
      (wanted.servers() > 1 || wanted.has_client())) {
    return "the test application does not know the keys `servers` and `client`";
  }
  if (group.fleet && group.fleet->has_manual_liveliness && !resolution.has_reader_default()) {
    return "the test application cannot set the topology's qos_liveliness";
  }
  if (group.fleet && group.fleet->has_user_data && !description.user_data()) {
    return "the test application cannot announce the topology's user_data_size";
  }
  if (own.participants_per_process() > 1 && !resolution.in_force().has_in_process_shortcut()) {
    return "the test application cannot hold several participants in a process";
  }
  if (own.ros_endpoints() && own.ros_distro() == v1::ROS_DISTRO_JAZZY && !description.user_data()) {
    return "the test application cannot announce the type hashes of `ros_distro: jazzy`";
  }
  return {};
}

std::string why_not_on(const v1::Host& host, const v1::Settings& settings, const v1::Settings& own,
                       const v1::Resolution& resolution) {
  if (is_exchange(own.test()) && !host.testapps().at(own.middleware()).exchange()) {
    return fmt::format("the test application {} on {} measures only discovery", own.middleware(),
                       host.name());
  }
  // The kernel reports twice what it grants, and the library goes by that.
  if (host.rmem_max_bytes() != 0 && 2 * host.rmem_max_bytes() < resolution.least_receive_buffer()) {
    return with_remedy(
        fmt::format("the QoS needs a receive buffer of {} bytes, and net.core.rmem_max is {} on {}",
                    resolution.least_receive_buffer(), host.rmem_max_bytes(), host.name()),
        {{"raise that"}, cures::receive_buffer_of(settings, host.rmem_max_bytes())});
  }
  if (address_of(host, own.transport()).empty()) {
    return fmt::format("{} has no address for {} on {}", host.name(), spelling(own.transport()),
                       host.interface());
  }
  return {};
}

std::string why_no_scenario(const v1::Host& host, const v1::Settings& settings,
                            const std::string& middleware) {
  if (settings.steps().empty() && !settings.has_probe_interval()) {
    return {};
  }
  if (!host.runs_scenarios() || !host.testapps().at(middleware).scenarios()) {
    return fmt::format("the {} on {} can run no scenario and no probe",
                       host.runs_scenarios() ? "test application " + middleware : "agent", host.name());
  }
  return settings.has_probe_interval() && settings.discovery() == v1::DISCOVERY_STATIC
             ? "static discovery does not know the probe's endpoints"
             : "";
}

std::string why_not_over_tcp(const v1::Settings& settings, const GroupSetup& group) {
  if (settings.transport() != v1::TRANSPORT_TCP) {
    return {};
  }
  if (settings.loss() > 0 || group.resolved->configuration.protection() != v1::PROTECTION_NONE) {
    return settings.loss() > 0 ? "`loss` drops UDP datagrams, and the transport tcp has none"
                               : "a pre-shared key protects UDP datagrams, and the transport tcp has none";
  }
  return is_emulated(settings) &&
                 std::ranges::count(settings.steps(), v1::STEP_ACTION_OUTAGE, &v1::Step::action) > 0
             ? "after an outage TCP recovers by the kernel's timers, which slowed clocks do not reach"
             : "";
}

/// Where the group could never meet the campaign's participants.
std::string why_apart(const v1::Settings& settings, const v1::Settings& own, const v1::Host& host) {
  if (host.testapps().at(own.middleware()).protocol() !=
      host.testapps().at(settings.middleware()).protocol()) {
    return fmt::format("{} and {} speak different protocols", own.middleware(), settings.middleware());
  }
  const auto family = [](const v1::Settings& one) {
    return std::pair(one.transport() == v1::TRANSPORT_UDP6, one.transport() == v1::TRANSPORT_TCP);
  };
  if (family(own) != family(settings)) {
    return fmt::format("it uses {}, and the others {}", spelling(own.transport()),
                       spelling(settings.transport()));
  }
  const auto protocol = [](const v1::Settings& one) {
    return one.discovery() == v1::DISCOVERY_UNICAST || one.has_app() ? v1::DISCOVERY_MULTICAST
                                                                     : one.discovery();
  };
  if (protocol(own) != protocol(settings)) {
    return fmt::format("it uses {} discovery, which cannot match the others' {} discovery",
                       spelling(own.discovery()), spelling(settings.discovery()));
  }
  return {};
}

/// Over IPv6, Fast DDS and Cyclone DDS announce to different multicast groups. Cyclone DDS hears the other's
/// only where Fast DDS has joined it on the same host, and Fast DDS hears only its own.
std::string why_vendors_apart(const v1::Settings& settings, const PointSetup& setup,
                              std::span<const v1::Host> hosts) {
  std::vector<std::string> vendors;
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    if (own.transport() != v1::TRANSPORT_UDP6 || own.discovery() != v1::DISCOVERY_MULTICAST ||
        setup.groups[group].resolved->resolution.ports_probed() > 0) {
      return {};  // Announcements to a list of peers reach all
    }
    vendors.push_back(hosts.front().testapps().at(own.middleware()).library().vendor());
  }
  if (std::ranges::count(vendors, "Fast DDS") == 0 || std::ranges::count(vendors, "Cyclone DDS") == 0) {
    return {};
  }
  std::map<std::string, std::set<std::uint32_t>> hosts_of;
  try {
    for (const PlannedParticipant& one : setup.plan(settings, hosts).participants) {
      if (one.phase == 0) {
        hosts_of[vendors[one.group]].insert(one.host);
      }
    }
  } catch (const BadKey&) {
    return {};  // It is refused later, with the key's origin
  }
  if (hosts_of["Fast DDS"].empty() || std::ranges::includes(hosts_of["Fast DDS"], hosts_of["Cyclone DDS"])) {
    return {};
  }
  return with_remedy(
      "over IPv6, Fast DDS announces to the multicast group ff1e::ffff:efff:1 and Cyclone DDS to "
      "ff02::ffff:239.255.0.1, so they do not find each other between hosts",
      {cures::unicast_discovery(settings, hosts.front()), cures::over_udp4(settings)});
}

std::string why_not(const v1::Settings& settings, std::uint32_t place, const GroupSetup& group,
                    std::span<const v1::Host> hosts) {
  const v1::Settings own = settings_of_group(settings, place);
  const v1::Resolution& resolution = group.resolved->resolution;
  const HostRange used = hosts_of_group(settings, place);
  for (const v1::Host& host : hosts.first(used.first + used.count)) {
    const auto there = host.testapps().find(own.middleware());
    if (there != host.testapps().end() && !there->second.absent().empty() &&
        (&host == hosts.data() || &host >= &hosts[used.first])) {
      return there->second.absent();
    }
  }
  std::vector<std::string> reasons{
      why_not_by_wire(own, *group.resolved, hosts[used.first]),
      is_exchange(settings.test()) ? why_no_exchange(settings, group.resolved->configuration)
                                   : why_too_old(own, group, hosts.front().testapps().at(own.middleware())),
      resolution.unsupported(), why_apart(settings, own, hosts.front()), why_not_over_tcp(settings, group)};
  for (const v1::Host& host : hosts.subspan(used.first, used.count)) {
    reasons.push_back(why_no_scenario(host, settings, own.middleware()));
    reasons.push_back(why_not_on(host, settings, own, resolution));
  }
  if (settings.known_limits() == v1::KNOWN_LIMITS_SKIP && is_past_known_limit(settings, resolution)) {
    reasons.push_back(resolution.known_limit().reason() + " (`known_limits: run` tries it anyway)");
  }
  const auto first = std::ranges::find_if_not(reasons, &std::string::empty);
  return first == reasons.end() ? "" : *first;
}

}  // namespace

std::string about_group(const v1::Settings& settings, std::uint32_t group, const std::string& text) {
  return group == 0 ? text : "the group " + group_name(settings, group) + ": " + text;
}

std::string reason_to_skip(const v1::Settings& settings, const PointSetup& setup,
                           std::span<const v1::Host> hosts) {
  if (all_hosts(settings) > hosts.size()) {
    return fmt::format("past the lab's {} hosts", hosts.size());
  }
  for (std::uint32_t group = 0; group < setup.groups.size(); ++group) {
    if (const std::string reason = why_not(settings, group, setup.groups[group], hosts); !reason.empty()) {
      return about_group(settings, group, reason);
    }
  }
  return why_vendors_apart(settings, setup, hosts);
}

}  // namespace discobench

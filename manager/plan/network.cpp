#include "manager/plan/network.hpp"

#include <algorithm>
#include <cmath>

#include "common/modelled_time.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "manager/plan/script.hpp"
#include "proto/participant.hpp"
#include "proto/radio.hpp"

namespace discobench {
namespace {

v1::Network::Links links_of(const v1::Settings& settings) {
  const Slowdown slowdown = slowdown_of(settings);
  const double multicast = settings.has_multicast_rate() ? settings.multicast_rate() : settings.link_rate();
  v1::Network::Links links;
  links.set_bits_per_s(slowdown.real_rate(settings.link_rate() * 1e6));
  links.set_multicast_bits_per_s(slowdown.real_rate(multicast * 1e6));
  links.set_delay_s(slowdown.real_seconds(ModelledTime(settings.link_delay())).count());
  links.set_jitter_s(slowdown.real_seconds(ModelledTime(settings.link_jitter())).count());
  links.set_shared(settings.medium() == v1::MEDIUM_SHARED);
  if (settings.has_wifi()) {
    v1::Network::Radio& radio = *links.mutable_radio();
    radio.set_standard(settings.wifi());
    radio.set_access_point_queue(settings.access_point_queue());
    radio.set_multicast_to_unicast(settings.multicast_to_unicast());
    radio.set_slowdown(slowdown.factor());
  }
  links.set_multicast_loss(settings.multicast_loss() / 100);
  return links;
}

bool has_faults(const v1::Settings& settings) {
  return std::ranges::any_of(settings.steps(), is_network_fault, &v1::Step::action);
}

constexpr Seconds longest_tcp_wait(120);

ModelledTime longest_repeat(const v1::Settings& settings, bool links_dropped) {
  constexpr ModelledTime two_lost_handshakes(2);
  ModelledTime wait = settings.loss() > 0 || links_dropped ? two_lost_handshakes : ModelledTime();
  for (const v1::Step& step : settings.steps()) {
    wait = std::max(wait, ModelledTime(is_network_fault(step.action()) ? step.for_s() : 0));
  }
  return wait;
}

/// By how much TCP's timers are stretched. The lockstep clock has no pace of its own. It keeps to theirs
/// while one is awaited, and a busy run, which is slower than that, has them expire early.
Slowdown tcp_slowdown_of(const v1::Settings& settings) {
  constexpr double in_lockstep = 4;
  return Slowdown(!is_modelled(settings) || settings.slowdown() > 0
                      ? settings.slowdown()
                      : std::min(in_lockstep, std::floor(longest_tcp_wait.count() /
                                                         longest_repeat(settings, true).seconds())));
}

}  // namespace

v1::Network network_of(const v1::Settings& settings) {
  v1::Network network;
  network.set_hosts(all_hosts(settings));
  network.set_hosts_off_site(all_hosts(settings) - site_hosts(settings));
  network.set_loss(settings.loss() / 100);
  network.set_tcp(is_tcp(settings.transport()));
  if (const Slowdown slowdown = tcp_slowdown_of(settings);
      slowdown.slows() && network.tcp() &&
      (network.loss() > 0 || has_links(settings) || has_faults(settings))) {
    network.set_tcp_slowdown(slowdown.factor());
  }
  if (!has_links(settings)) {
    return network;
  }
  *network.mutable_links() = links_of(settings);
  for (std::uint32_t group = 1; group < group_count(settings); ++group) {
    const HostRange hosts = hosts_of_group(settings, group);
    v1::Network::Links links = links_of(settings_of_group(settings, group));
    links.set_medium(settings.groups(static_cast<int>(group) - 1).has_link_rate() ? group : 0);
    for (std::uint32_t host = hosts.first; hosts.first > 0 && host < hosts.first + hosts.count; ++host) {
      (*network.mutable_own_links())[host] = links;
    }
  }
  return network;
}

double payload_megabits(v1::Wifi wifi, double link_megabits) {
  constexpr std::size_t packet_bytes = 1500;
  constexpr double payload_bytes = 1472;
  constexpr double frame_bytes = 1514;
  return wifi == v1::WIFI_UNSPECIFIED
             ? link_megabits * payload_bytes / frame_bytes
             : 8e-6 * payload_bytes * radio::most_packets_per_s(wifi, link_megabits, packet_bytes);
}

bool outlasts_tcp_timers(const v1::Settings& settings, bool links_dropped) {
  const Slowdown slowdown = tcp_slowdown_of(settings);
  return is_tcp(settings.transport()) && slowdown.slows() &&
         slowdown.real_seconds(longest_repeat(settings, links_dropped)) > longest_tcp_wait;
}

}  // namespace discobench

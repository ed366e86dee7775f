#include "manager/plan/ports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "manager/plan/crowd.hpp"
#include "manager/plan/placement.hpp"
#include "manager/plan/plan.hpp"
#include "manager/plan/workload.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

/// From a domain's first port to past its last.
std::uint32_t ports_for(std::uint32_t participants) {
  return port::unicast_offset + (port::participant_gain * participants);
}

/// Past the last domain's last port, at this spacing.
std::uint64_t end_of_ports(const Layout& layout, std::uint64_t gain) {
  return port::base + (gain * layout.domain_ids.back()) + ports_for(layout.most_on_a_host);
}

std::vector<std::uint32_t> take_domains(const v1::Settings& settings,
                                        const std::vector<std::uint32_t>& allowed) {
  const bool per_robot = uses_discovery(settings, v1::DISCOVERY_DOMAIN_PER_ROBOT);
  const std::uint32_t wanted = per_robot ? 1 + all_robots(settings) : std::max(1U, settings.domains());
  const auto first = std::ranges::lower_bound(allowed, settings.domain());
  if (allowed.size() < wanted && per_robot) {
    throw BadKey("robots",
                 fmt::format("they and the fleet need {} domains, and {} can be had", wanted, allowed.size()),
                 "use fewer robots, or widen the <domains> of a governance file");
  }
  if (allowed.size() < wanted) {
    throw BadKey("domains",
                 fmt::format("{} are asked for, and the governance file covers {}", wanted, allowed.size()),
                 "widen the <domains> of its first rule");
  }
  if (allowed.end() - first < wanted) {
    throw BadKey("domain",
                 fmt::format("{} domains from {} on go past {}", wanted, settings.domain(), allowed.back()),
                 "lower it");
  }
  return {first, first + wanted};
}

}  // namespace

std::optional<Layout> Layout::moved_to(std::uint32_t domain,
                                       const std::vector<std::uint32_t>& allowed) const {
  const auto first = std::ranges::lower_bound(allowed, domain);
  if (allowed.end() - first < std::ssize(domain_ids)) {
    return std::nullopt;
  }
  Layout moved = *this;
  moved.domain_ids.assign(first, first + std::ssize(domain_ids));
  return end_of_ports(moved, port_gain) <= first_ephemeral_port ? std::optional(moved) : std::nullopt;
}

std::set<std::uint32_t> Layout::domains_touched(std::uint32_t ports_probed) const {
  std::set<std::uint32_t> touched(domain_ids.begin(), domain_ids.end());
  const std::uint32_t end =
      (port_gain * domain_ids.back()) + ports_for(std::max(most_on_a_host, ports_probed));
  for (std::uint32_t domain = port_gain * domain_ids.front() / port::usual_domain_gain;
       domain * port::usual_domain_gain < end; ++domain) {
    touched.insert(domain);
  }
  return touched;
}

Layout lay_out_ports(const v1::Settings& settings, std::span<const v1::Host> hosts,
                     const std::vector<std::uint32_t>& allowed_domains) {
  const bool exchange = is_exchange(settings.test());
  Layout layout{.domain_ids = take_domains(settings, allowed_domains), .most_on_a_host = exchange ? 2U : 0U};
  for (std::uint32_t group = 0; !exchange && group < group_count(settings); ++group) {
    layout.most_on_a_host = std::max(layout.most_on_a_host, most_on_a_host(settings, group));
  }

  // Sending sockets take ephemeral ports, and one of those could be a participant's.
  std::uint32_t limit = 65536;
  for (const v1::Host& host : hosts.first(all_hosts(settings))) {
    limit = std::min(limit, host.first_ephemeral_port());
  }
  const std::uint32_t needed = ports_for(layout.most_on_a_host);
  layout.first_ephemeral_port = limit;
  const bool usual_fits = (layout.domain_ids.size() == 1 || needed <= port::usual_domain_gain) &&
                          end_of_ports(layout, port::usual_domain_gain) <= limit;
  layout.port_gain = usual_fits ? port::usual_domain_gain : needed;
  if (end_of_ports(layout, layout.port_gain) > limit) {
    const Crowd crowd = largest_crowd(settings);
    throw BadKey(
        crowd.key,
        fmt::format("{}{} of a domain on each host need ports up to {}, and the ephemeral ports start at {}",
                    layout.most_on_a_host, crowd.of_robots ? " participants" : "",
                    end_of_ports(layout, layout.port_gain) - 1, limit),
        fmt::format("use more hosts or fewer {}, or raise net.ipv4.ip_local_port_range", crowd.noun()));
  }
  return layout;
}

}  // namespace discobench

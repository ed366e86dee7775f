// The domains and the UDP ports that a point's participants take.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

struct Layout {
  std::vector<std::uint32_t> domain_ids;
  std::uint32_t port_gain = 0;
  std::uint32_t most_on_a_host = 0;  // Of one domain

  /// The domains in which other programs could meet it: those that have its ids or, at the standard's
  /// spacing, its ports. Participants may announce to `ports_probed` places of each host.
  [[nodiscard]] std::set<std::uint32_t> domains_touched(std::uint32_t ports_probed) const;
};

/// Takes the lowest of `allowed_domains` from the point's `domain` on. Throws BadKey if they do not fit.
Layout lay_out_ports(const v1::Settings& settings, std::span<const v1::Host> hosts,
                     const std::vector<std::uint32_t>& allowed_domains);

}  // namespace discobench

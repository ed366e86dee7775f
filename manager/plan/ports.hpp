// The domains and the UDP ports that a point's participants take.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "proto/results.pb.h"

namespace discobench {

struct Layout {
  std::vector<std::uint32_t> domain_ids;
  std::uint32_t port_gain = 0;
  std::uint32_t most_on_a_host = 0;        // Of one domain
  std::uint32_t first_ephemeral_port = 0;  // The lowest among its hosts

  /// The same from another domain on; nothing if it does not fit there. The spacing of the ports stays, since
  /// an app knows only the standard's.
  [[nodiscard]] std::optional<Layout> moved_to(std::uint32_t domain,
                                               const std::vector<std::uint32_t>& allowed) const;

  /// The domains in which other programs could meet it: those that have its ids or, at the standard's
  /// spacing, its ports. Participants may announce to `ports_probed` places of each host.
  [[nodiscard]] std::set<std::uint32_t> domains_touched(std::uint32_t ports_probed) const;
};

/// Takes the lowest of `allowed_domains` from the point's `domain` on. Throws BadKey if they do not fit.
Layout lay_out_ports(const v1::Settings& settings, std::span<const v1::Host> hosts,
                     const std::vector<std::uint32_t>& allowed_domains);

}  // namespace discobench

// Finds the participants that should have heard each other and did not, and says why where the wire tells.
#pragma once

#include <vector>

#include "monitor/captures/findings/problems.hpp"

namespace discobench::captures {

/// Those at one address that fail in the same way with those at another are one problem.
std::vector<Problem> failed_meetings(const Analysis& analysis);

/// Of the pairs of hosts that share a domain, a host with itself included.
struct HostPairs {
  std::uint64_t all = 0;
  std::uint64_t apart = 0;  // Without the hosts with themselves
  std::uint64_t shown = 0;  // The capture would have their unicast
};
HostPairs host_pairs_in(const Capture& capture);

}  // namespace discobench::captures

// From a point's keys to its network.
#pragma once

#include "proto/network.pb.h"

namespace discobench {

v1::Network network_of(const v1::Settings& settings);

/// Whether TCP would have to wait longer on the slowed clock than the kernel lets it: it repeats a segment at
/// least every 2 minutes, and gives a handshake up about then. `links_dropped` is known only after a run.
bool outlasts_tcp_timers(const v1::Settings& settings, bool links_dropped = false);

}  // namespace discobench

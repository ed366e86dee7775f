// From a point's keys to its network.
#pragma once

#include "proto/network.pb.h"

namespace discobench {

v1::Network network_of(const v1::Settings& settings);

/// Whether TCP would have to wait longer on the slowed clock than the kernel lets it: it repeats a segment at
/// least every 2 minutes, and gives a handshake up about then. `links_dropped` is known only after a run.
bool outlasts_tcp_timers(const v1::Settings& settings, bool links_dropped = false);

/// The most payload that a link of this rate carries, in full datagrams. On Wi-Fi, each hop counts.
double payload_megabits(v1::Wifi wifi, double link_megabits);

}  // namespace discobench

// The keys `hosts` and `placement`.
#pragma once

#include <cstdint>

#include "manager/campaign/request.hpp"

namespace discobench {

/// Gives robots their `placement`, and the hosts that it asks for.
void place_robots(v1::Settings& settings);

/// Gives a point without `hosts` all that no group has.
void take_free_hosts(v1::Settings& settings, std::uint32_t in_lab);

/// For a QoS that reaches no other host: puts all on one, unless the user has placed them. Says if it did.
bool keep_to_one_host(PointRequest& request);

}  // namespace discobench

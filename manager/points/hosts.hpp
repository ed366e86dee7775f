// The key `hosts`, against the size of the lab.
#pragma once

#include <cstdint>

#include "manager/campaign/campaign.hpp"

namespace discobench {

/// Gives a point without `hosts` all that no group has.
void take_free_hosts(v1::Settings& settings, std::uint32_t in_lab);

/// For a QoS that reaches no other host: puts all on one, unless the user has placed them. Says if it did.
bool keep_to_one_host(PointRequest& request);

/// Throws bad input, at the key that asks for most, if the lab has too few hosts.
void check_lab_size(const PointRequest& request, std::uint32_t in_lab);

}  // namespace discobench

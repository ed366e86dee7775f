// The keys that say who connects to whom: `discovery` where it is a layout, and `servers`.
#pragma once

#include "proto/campaign.pb.h"

namespace discobench {

/// Gives the settings of a group, or of the campaign's own participants, the values that their test
/// application has in force. The layout is the one that was asked for, or else that of the addresses in the
/// QoS file.
void take_resolution(v1::Settings& own, const v1::Resolution& resolution, const v1::Settings& point);

/// The fields of a group's layout that are no keys, where they differ from the campaign's.
void copy_layout(const v1::Settings& own, v1::Settings& group, const v1::Settings& point);

/// Once all groups have their layouts. `hubs` is the most that any asks for.
void complete_servers(v1::Settings& point, std::uint32_t hubs);

}  // namespace discobench

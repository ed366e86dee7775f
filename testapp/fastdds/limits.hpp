// What a QoS rules out, and what a participant costs.
#pragma once

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Fills in the ceilings and the footprint of `qos.resolution`.
void state_limits(Qos& qos, const EndpointDefaults& defaults, bool secure);

}  // namespace discobench::fastdds

// What a QoS rules out or risks, and what a participant costs.
#pragma once

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Fills in the ceilings and the footprint of `qos.resolution`.
void state_limits(Qos& qos, const EndpointDefaults& defaults, bool secure);

/// Adds the faults of type lookup to `qos.resolution`, if the participants look types up.
void state_hazards(Qos& qos, v1::RosDistro distro);

}  // namespace discobench::fastdds

// What the settings in force rule out, and what a participant costs.
#pragma once

#include "testapp/core/qos_file.hpp"
#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Fills in the ceilings and the footprint of `qos.resolution`.
void state_limits(Qos& qos, const QosFile& file, bool secure);

}  // namespace discobench::fastdds

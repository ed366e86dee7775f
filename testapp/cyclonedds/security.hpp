#pragma once

#include <dds/dds.h>

#include "testapp/core/tracker.hpp"

namespace discobench::cyclonedds {

/// Sets the participant's security properties, and reports each handshake to `tracker`.
void enable_security(dds_qos_t* qos, Tracker& tracker);

}  // namespace discobench::cyclonedds

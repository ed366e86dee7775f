// DDS Security's plugins and files.
#pragma once

#include "testapp/cyclonedds/entities.hpp"

namespace discobench::cyclonedds {

/// Sets the participant's security properties.
void enable_security(dds_qos_t* qos);
/// The tracker hears of the handshakes of the participant that is created next.
void watch_handshakes_of_next(Tracker& tracker);

}  // namespace discobench::cyclonedds

// The endpoints that carry samples.
#pragma once

#include "testapp/cyclonedds/entities.hpp"

namespace discobench::cyclonedds {

/// Creates the endpoints of a latency or throughput test. They last as long as the process.
void open_exchange(dds_entity_t participant, const v1::Assignment& assignment, Tracker& tracker,
                   exchange::Channel& channel);

}  // namespace discobench::cyclonedds

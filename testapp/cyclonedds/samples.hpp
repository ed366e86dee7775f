// The endpoints that carry samples.
#pragma once

#include "testapp/cyclonedds/entities.hpp"

namespace discobench::cyclonedds {

/// Creates the endpoints of a latency or throughput test. They last as long as the process.
void open_exchange(dds_entity_t participant, const v1::Assignment& assignment, Tracker& tracker,
                   exchange::Channel& channel);

/// A writer or a reader of a topology's data, whose topic has the type Payload. It lasts as long as the
/// process.
dds_entity_t open_data(dds_entity_t participant, dds_entity_t topic, const dds_qos_t& qos, bool writer,
                       const Matches& matches, exchange::Channel& data);

}  // namespace discobench::cyclonedds

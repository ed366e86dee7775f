// Latency and throughput on Fast DDS.
#pragma once

#include "testapp/core/qos_file.hpp"
#include "testapp/core/tracker.hpp"
#include "testapp/exchange/sample.hpp"
#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

/// Notes what the test changes in the endpoints' QoS.
void note_exchange(QosFile& file, const v1::Configuration& configuration);

/// Creates the endpoints, which last as long as the process.
void open_exchange(dds::DomainParticipant& participant, const v1::Assignment& assignment, Tracker& tracker,
                   exchange::Channel& channel);

}  // namespace discobench::fastdds

// Fast DDS starts to connect, and only then queues the logical port that it wants. If the peer has answered
// by then, it drops the answer, and the connection carries nothing for good. Hosts that share cores are often
// that quick. The library does both under one lock, so waiting for that lock keeps the two in order.
#pragma once

#include <memory>

#include "testapp/fastdds/compat.hpp"

namespace discobench::fastdds {

inline constexpr const char* guarded_tcp_note =
    "each TCP connection waits until the thread that opened it is done, without which some never carry data";

std::shared_ptr<transports::TCPv4TransportDescriptor> guarded_tcp();

/// Before the participant is deleted, and its transport with it.
void end_tcp_guard(const dds::DomainParticipantQos& qos);

}  // namespace discobench::fastdds

// The transports that take the place of UDP.
#pragma once

#include <cstdint>

#include "testapp/fastdds/qos.hpp"

namespace discobench::fastdds {

wire::Locator_t tcp_locator(const Target& physical, std::uint32_t logical_port);

/// Puts TCP, TLS or shared memory in the place of UDP, where the assignment asks for that.
void replace_transport(Qos& qos, const v1::Assignment& assignment);

}  // namespace discobench::fastdds

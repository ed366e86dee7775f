// The plan of a latency or throughput test: a sender, a receiver, and a topic each way.
#pragma once

#include <array>
#include <span>

#include "manager/plan/plan.hpp"

namespace discobench {

/// The part that decides the QoS, which many points share.
v1::Exchange exchange_qos(const v1::Settings& settings);
v1::Exchange exchange_of(const v1::Settings& settings);

Plan make_exchange_plan(const v1::Settings& settings, std::span<const v1::Host> hosts, const Layout& layout);

/// Of the sender and of the receiver.
std::array<std::uint64_t, 2> exchange_memory(const v1::Settings& settings);

/// Throws bad input if the point does not fit in the hosts' memory.
void check_exchange_limits(const v1::Settings& settings, std::span<const v1::Host> hosts);

}  // namespace discobench

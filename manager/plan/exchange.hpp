// The plan of a latency or throughput test: a sender, a receiver, and a topic each way.
#pragma once

#include <array>

#include "manager/campaign/campaign.hpp"
#include "manager/plan/plan.hpp"

namespace discobench {

/// Fills in `hosts`, `duration` and `timeout` where they were left out. Throws bad input.
void complete_exchange(PointRequest& request, std::size_t lab_hosts);

/// Why no library can run the point; empty if that is up to the library.
std::string why_no_exchange(const v1::Settings& settings, const v1::Configuration& configuration);

/// The part that decides the QoS, which many points share.
v1::Exchange exchange_qos(const v1::Settings& settings);
v1::Exchange exchange_of(const v1::Settings& settings);

/// Records who makes the point's batches.
void label_batches(v1::Point& point, const v1::Resolution& resolution);

Plan make_exchange_plan(const v1::Settings& settings, std::span<const v1::Host> hosts,
                        std::uint32_t domain_id);

/// Of the sender and of the receiver.
std::array<std::uint64_t, 2> exchange_memory(const v1::Settings& settings);

/// Throws bad input if the point does not fit in the hosts' memory.
void check_exchange_limits(const v1::Settings& settings, std::span<const v1::Host> hosts);

}  // namespace discobench

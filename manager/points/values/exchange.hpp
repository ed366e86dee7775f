// The keys of a latency or throughput test that follow from its others.
#pragma once

#include <span>

#include "manager/campaign/request.hpp"

namespace discobench {

inline bool needs_one_host(v1::Transport transport) {
  return transport == v1::TRANSPORT_SHM || transport == v1::TRANSPORT_INTRAPROCESS;
}

/// The least time that a run takes, whatever the library does.
double planned_seconds(const v1::Settings& settings);

/// Fills in `duration` and `timeout` where they were left out.
void complete_exchange_times(PointRequest& request);

/// Likewise `hosts`.
void complete_exchange_hosts(v1::Settings& settings, std::span<const v1::Host> hosts);

}  // namespace discobench

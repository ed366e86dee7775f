// What a point of a latency or throughput test needs filled in, and what rules it out.
#pragma once

#include "manager/campaign/campaign.hpp"
#include "proto/results.pb.h"

namespace discobench {

/// Fills in `hosts`, `duration` and `timeout` where they were left out. Throws bad input.
void complete_exchange(PointRequest& request, std::size_t lab_hosts);

/// Why no library can run the point; empty if that is up to the library.
std::string why_no_exchange(const v1::Settings& settings, const v1::Configuration& configuration);

/// Records who makes the point's batches.
void label_batches(v1::Point& point, const v1::Resolution& resolution);

}  // namespace discobench

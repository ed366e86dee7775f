// Whether a point fits in the lab's memory, threads and descriptors.
#pragma once

#include <cstdint>
#include <span>

#include "proto/results.pb.h"

namespace discobench {

/// Of one participant. Shared libraries, which a machine holds once, are left out.
std::uint64_t estimated_memory(const v1::Settings& settings, const v1::Resolution::Footprint& footprint);

/// Throws bad input if it does not fit. Hosts that share a machine share its memory and threads.
void check_limits(const v1::Settings& settings, const v1::Resolution::Footprint& footprint,
                  std::span<const v1::Host> hosts);

}  // namespace discobench

// Whether a point fits in the lab's memory, threads and descriptors, and how it shares the CPUs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>
#include "manager/plan/plan.hpp"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr unsigned max_local_hosts = 500;

/// How many processes `count` of the point's hosts get at most, if each participant is one.
std::uint64_t processes_on(std::uint64_t count, const v1::Settings& settings);

/// Of one participant. Shared libraries, which a machine holds once, are left out.
std::uint64_t estimated_memory(const v1::Settings& settings, const v1::Resolution::Footprint& footprint);

/// Throws bad input if it does not fit. Hosts that share a machine share its memory and threads.
void check_limits(const v1::Settings& settings, const v1::Resolution::Footprint& footprint,
                  std::span<const v1::Host> hosts);

/// Whether some machine gets so many participants that they are made nicer.
bool is_crowded(const v1::Settings& settings, std::span<const v1::Host> hosts);

/// For each of the plan's hosts, how much nicer than their agent its participants run. Hundreds of busy
/// processes on one machine would keep its agents from their heartbeats, and the dashboard from answering.
/// With `yield_to_links`, even a few give way to the lab's process, which carries every frame.
std::vector<std::uint32_t> niceness_of(const Plan& plan, std::span<const v1::Host> hosts,
                                       bool yield_to_links = false);

}  // namespace discobench

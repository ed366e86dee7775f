// The figures of a scenario's steps and of the probe.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>
#include "manager/verdict/facts.hpp"

namespace discobench {

/// The hosts' changes in one phase, as one; nothing unless every host has it.
std::optional<v1::Report::Change> change_in(const Facts& facts, std::uint32_t phase);

std::vector<v1::StepResult> results_of_steps(const Facts& facts);
void add_probe_figures(const Facts& facts, v1::SystemResult& system);

struct MemoryTrend {
  double bytes_per_cycle = 0;  // Over the second half, when pools and caches have had time to fill
  bool keeps_growing = false;  // In both of the last two quarters, and by 1 KiB a cycle or more
};

/// From the memory after each cycle; nothing for fewer than 8.
std::optional<MemoryTrend> trend_of(std::span<const double> bytes);

}  // namespace discobench

// The figures of a scenario's steps and of the probe, and why a step did not recover.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>
#include "manager/verdict/verdict.hpp"

namespace discobench {

/// The hosts' changes in one phase, as one; nothing unless every host has it.
std::optional<v1::Report::Change> change_in(const Facts& facts, std::uint32_t phase);

std::vector<v1::StepResult> results_of_steps(const Facts& facts);
void add_probe_figures(const Facts& facts, v1::SystemResult& system);
std::vector<std::string> scenario_warnings(const Facts& facts, const v1::Run& run);

struct MemoryTrend {
  double bytes_per_cycle = 0;  // Over the second half, when pools and caches have had time to fill
  bool keeps_growing = false;  // In both of the last two quarters, and by 1 KiB a cycle or more
};

/// From the memory after each cycle; nothing for fewer than 8.
std::optional<MemoryTrend> trend_of(std::span<const double> bytes);

// These are for a run whose time ran out in a step, and give nothing for any other.

/// `shortfall` tells of the missing matches, if there are any.
std::string why_no_recovery(const Facts& facts, const std::string& shortfall);
std::optional<LikelyCause> step_blocked(const Facts& facts, const Verdict& verdict);
/// Where nothing blocks it, and yet it gains no match.
std::optional<LikelyCause> not_rediscovered(const Facts& facts, const Verdict& verdict);

}  // namespace discobench

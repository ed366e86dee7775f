// The steps of a point's scenario, as its settings state them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "proto/campaign.pb.h"

namespace discobench {

/// The value of `scenario` that has no steps.
inline constexpr const char* no_scenario = "none";

/// One time through a line of the scenario. Both count from 1.
struct Cycle {
  std::uint32_t line = 0;
  std::uint32_t number = 0;
};

/// A run's steps, in order.
std::vector<Cycle> cycles_of(const v1::Settings& settings);

inline const v1::Step& step_of(const v1::Settings& settings, Cycle cycle) {
  return settings.steps(static_cast<int>(cycle.line) - 1);
}

/// Its count, or its share of so many: to the nearest, and at least 1.
std::uint32_t count_among(const v1::Step& step, std::uint32_t all);
/// In robots with a topology, and otherwise in participants. 0 unless it is a `join` of a count or a share.
std::uint32_t joining_in(const v1::Settings& settings, const v1::Step& step);
/// Likewise, `late_joiners` and those of all steps.
std::uint32_t all_joining(const v1::Settings& settings);

/// "10%", "robot2"; empty for a `wait`.
std::string target_of(const v1::Step& step);
/// "crash robot2 for 5s".
std::string describe(const v1::Step& step);
/// How messages name a line of the point's scenario.
std::string line_name(const v1::Settings& settings, std::uint32_t line);

}  // namespace discobench

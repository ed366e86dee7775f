#include "common/schema/steps.hpp"

#include "common/schema/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/field.hpp"
#include "common/units.hpp"

namespace discobench {

std::vector<Cycle> cycles_of(const v1::Settings& settings) {
  std::vector<Cycle> cycles;
  for (std::uint32_t line = 1; const v1::Step& step : settings.steps()) {
    for (std::uint32_t number = 1; number <= step.times(); ++number) {
      cycles.push_back({line, number});
    }
    ++line;
  }
  return cycles;
}

std::uint32_t count_among(const v1::Step& step, std::uint32_t all) {
  return step.has_count() ? step.count()
                          : std::max(1U, static_cast<std::uint32_t>(std::lround(step.percent() * all / 100)));
}

std::uint32_t joining_in(const v1::Settings& settings, const v1::Step& step) {
  return step.action() != v1::STEP_ACTION_JOIN || step.has_name()
             ? 0
             : count_among(step, counts_robots(settings) ? settings.robots() : settings.participants());
}

std::uint32_t all_joining(const v1::Settings& settings) {
  std::uint32_t count = settings.late_joiners();
  for (const v1::Step& step : settings.steps()) {
    count += step.times() * joining_in(settings, step);
  }
  return count;
}

std::string target_of(const v1::Step& step) {
  return step.has_count()     ? std::to_string(step.count())
         : step.has_percent() ? format_number(step.percent()) + "%"
                              : step.name();
}

std::string describe(const v1::Step& step) {
  const std::string duration = format_number(step.for_s()) + "s";
  return spelling(step.action()) + " " +
         (step.action() == v1::STEP_ACTION_WAIT
              ? duration
              : target_of(step) + (step.has_for_s() ? " for " + duration : ""));
}

std::string line_name(const v1::Settings& settings, std::uint32_t line) {
  return fmt::format("scenarios.{}, step {}", settings.scenario(), line);
}

}  // namespace discobench

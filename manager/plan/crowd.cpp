#include "manager/plan/crowd.hpp"

#include <algorithm>
#include <vector>

#include "common/schema/groups.hpp"
#include "common/schema/steps.hpp"

namespace discobench {

Crowd largest_crowd(const v1::Settings& settings) {
  const auto stated_by = [](const v1::Settings& own, const std::string& group) {
    return counts_robots(own) ? Crowd{in_group(group, "robots"), std::max(1U, own.robots()), true}
                              : Crowd{in_group(group, "participants"), own.participants()};
  };
  const bool robots = counts_robots(settings);
  std::vector<Crowd> crowds{stated_by(settings, ""), {"late_joiners", settings.late_joiners(), robots}};
  for (std::uint32_t line = 1; const v1::Step& step : settings.steps()) {
    crowds.push_back(
        {line_name(settings, line++), std::uint64_t{step.times()} * joining_in(settings, step), robots});
  }
  for (const v1::Settings& group : settings.groups()) {
    crowds.push_back(stated_by(group, group.name()));
  }
  return *std::ranges::max_element(crowds, {}, &Crowd::count);
}

}  // namespace discobench

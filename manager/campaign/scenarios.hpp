// The key `scenarios`: names, each with its steps.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "manager/campaign/request.hpp"
#include "manager/campaign/yaml.hpp"

namespace discobench {

struct Scenario {
  std::string name;
  Origin origin;
  std::vector<std::pair<v1::Step, Origin>> steps;
};

std::vector<Scenario> read_scenarios(const YamlNode& root, const std::vector<std::string>& sets);
/// Gives the point the steps of its `scenario`. Throws bad input if there is no such one.
void take_scenario(PointRequest& point, const std::vector<Scenario>& scenarios);

}  // namespace discobench

// What an app cannot say of itself.
#pragma once

#include <string>
#include <vector>

#include "proto/participant.pb.h"

namespace discobench {

/// Those of its variables, as NAME=VALUE, that DDS libraries and ROS 2 read.
std::vector<std::string> middleware_variables(std::vector<std::string> variables);
v1::Description describe_app(const std::string& command);
v1::Resolution resolve_app(const std::string& command, const v1::Configuration& configuration);

}  // namespace discobench

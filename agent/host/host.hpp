// What the agent's host is.
#pragma once

#include <string>

#include "proto/results.pb.h"

namespace discobench {

/// Only its name, and its interface and addresses for DDS traffic. Throws bad input if it has no such one.
v1::Host describe_interface(const std::string& name, const std::string& interface);

/// All but the test applications. `interface` is the name or an address of the one for DDS traffic.
v1::Host describe_host(const std::string& name, const std::string& interface);

}  // namespace discobench

// The part of discobench-lab that answers the manager's requests.
#pragma once

#include <span>

#include "manager/lab/network/fabric.hpp"

namespace discobench {

/// With the agent of each host. It returns when the manager has gone.
void serve_manager(Fabric& fabric, std::span<const pid_t> agents);

}  // namespace discobench

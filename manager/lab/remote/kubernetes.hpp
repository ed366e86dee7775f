// Agents in pods, which the user's own `kubectl` starts and reaches.
#pragma once

#include <memory>

#include "manager/lab/lab.hpp"

namespace discobench {

inline constexpr unsigned max_pods = 200;

std::unique_ptr<Lab> open_kubernetes_lab(unsigned pods, const LabOptions& options);

}  // namespace discobench

// A lab of the nodes of the Slurm allocation that this process runs in.
#pragma once

#include <memory>

#include "manager/lab/lab.hpp"

namespace discobench {

std::unique_ptr<Lab> open_slurm_lab(const LabOptions& options);

}  // namespace discobench

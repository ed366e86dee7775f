// A lab whose agents run all the time.
#pragma once

#include <memory>

#include "manager/lab/inventory/inventory.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

std::unique_ptr<Lab> open_standing_lab(const Inventory& inventory, const LabOptions& options);

}  // namespace discobench

// A lab whose agents the manager starts over SSH.
#pragma once

#include <memory>

#include "manager/lab/inventory/inventory.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

std::unique_ptr<Lab> open_ssh_lab(const Inventory& inventory, const LabOptions& options);

}  // namespace discobench

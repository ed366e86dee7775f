// What `doctor` says of a lab.
#pragma once

#include <cstdint>
#include <string>

#include "manager/lab/inventory/inventory.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

struct DoctorOptions {
  LabOptions lab;
  std::uint32_t domain = 0;
};

struct DoctorReport {
  std::string text;
  unsigned errors = 0;
  unsigned warnings = 0;
};

/// Brings the lab up, and makes every check that the hosts which answer allow.
DoctorReport check_lab(DoctorOptions options);

/// A table of what was understood of each host.
std::string describe_inventory(const Inventory& inventory);

}  // namespace discobench

#pragma once

#include <string>

#include "manager/lab/inventory/inventory.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

struct DoctorOptions {
  LabOptions lab;
  std::uint32_t domain = 0;
  /// Longer than the period at which Fast DDS and Cyclone DDS announce a participant by default.
  Seconds listen{10};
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

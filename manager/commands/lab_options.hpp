// The lab as the command line names it, and what `doctor` says of it.
#pragma once

#include <string>
#include "manager/campaign/campaign.hpp"
#include "manager/commands/command.hpp"
#include "manager/lab/inventory/inventory.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

/// The flags that say which lab to use, and how to reach it.
void declare_lab_options(CLI::App& command, LabOptions& options);

/// From a second up to `max_seconds`. Throws bad input at `flag`.
Clock::duration parse_duration_flag(const std::string& flag, const std::string& text, int max_seconds);

/// Whether --lab names a file.
bool names_inventory(const std::string& lab);

/// Grows the default lab to a host for each robot, and gets the options ready for the points that model CPUs
/// or links. Throws bad input, at the key, if this lab or this machine cannot model them.
void fit_lab_to_points(LabOptions& options, const std::vector<PointRequest>& requests);

/// Throws bad input for options that make no sense, before anything is started.
std::unique_ptr<Lab> open_lab(const LabOptions& options);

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

/// Logs its warnings.
Inventory read_inventory_aloud(const std::string& path, const std::string& limit);
/// A table of what was understood of each host.
std::string describe_inventory(const Inventory& inventory);

}  // namespace discobench

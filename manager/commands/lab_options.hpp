// The lab as the command line names it.
#pragma once

#include <string>
#include "manager/campaign/request.hpp"
#include "manager/commands/command.hpp"
#include "manager/lab/inventory/inventory.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

/// The flags that say which lab to use, and how to reach it.
void declare_lab_options(CLI::App& command, LabOptions& options);

/// From a second up to `max_seconds`. Throws bad input at `flag`.
Clock::duration parse_duration_flag(const std::string& flag, const std::string& text, int min_seconds,
                                    int max_seconds);

/// Whether --lab names a file.
bool names_inventory(const std::string& lab);

/// Whether it names an inventory, Slurm or Kubernetes.
bool names_real_hosts(const std::string& lab);

/// Grows the default lab to a host for each robot, and gets the options ready for the points that model CPUs
/// or links. Throws bad input, at the key, if this machine cannot model them.
void fit_lab_to_points(LabOptions& options, const std::vector<PointRequest>& requests);

/// Throws bad input for options that make no sense, before anything is started.
std::unique_ptr<Lab> open_lab(const LabOptions& options);

/// Logs its warnings.
Inventory read_inventory_aloud(const std::string& path, const std::string& limit);

}  // namespace discobench

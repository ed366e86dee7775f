#pragma once

#include "manager/commands/command.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

/// The flags that say which lab to use, and how to reach it.
void declare_lab_options(CLI::App& command, LabOptions& options);

/// From a second up to `max_seconds`. Throws bad input at `flag`.
Clock::duration parse_duration_flag(const std::string& flag, const std::string& text, int max_seconds);

/// Whether --lab names a file.
bool names_inventory(const std::string& lab);

/// Throws bad input for options that make no sense, before anything is started.
std::unique_ptr<Lab> open_lab(const LabOptions& options);

}  // namespace discobench

#pragma once

#include "manager/commands/command.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

/// The flags that say which lab to use, and how to reach it.
void declare_lab_options(CLI::App& command, LabOptions& options);

/// From a second up to `max_seconds`. Throws bad input at `flag`.
Clock::duration parse_duration_flag(const std::string& flag, const std::string& text, int max_seconds);

}  // namespace discobench

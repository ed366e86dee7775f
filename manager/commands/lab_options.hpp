#pragma once

#include "manager/commands/command.hpp"
#include "manager/lab/lab.hpp"

namespace discobench {

/// The flags that say which lab to use, and how to reach it.
void declare_lab_options(CLI::App& command, LabOptions& options);

}  // namespace discobench

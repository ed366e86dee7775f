// From a participant's assignment to what its program is started with.
#pragma once

#include <string>
#include <vector>

#include "proto/participant.pb.h"

namespace discobench::app {

/// Fills in the placeholders of the words, and sets the variables in this process's environment: its own, and
/// those that come before the program in `words`. Gives the rest. Throws bad input for a value that is not
/// safe in a command.
std::vector<std::string> prepare_command(std::vector<std::string> words, const v1::Assignment& assignment);

void set_variable(const std::string& name, const std::string& value);

}  // namespace discobench::app

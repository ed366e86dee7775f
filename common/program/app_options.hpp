// --app, which the manager and the agent both take.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace discobench {

/// NAME=COMMAND, as commands by name. Throws bad input.
std::map<std::string, std::string> parse_apps(const std::vector<std::string>& options);

/// A command as this machine will run it. Its placeholders are still there.
struct AppCommand {
  std::vector<std::string> variables;  // NAME=VALUE, from its beginning
  std::filesystem::path program;
  std::vector<std::string> arguments;
};

/// Splits it as a shell would, and finds the program. Throws bad input unless that can be run with the tap.
AppCommand read_app_command(const std::string& command);

}  // namespace discobench

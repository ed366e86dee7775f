// --testapp and --testapp-env, which the manager and the agent both take.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace discobench {

/// NAME=PATH, as paths by name. Throws bad input.
std::map<std::string, std::string> parse_testapp_programs(const std::vector<std::string>& options);

/// NAME:VAR=VALUE, as VAR=VALUE by name. Throws bad input.
std::multimap<std::string, std::string> parse_testapp_variables(const std::vector<std::string>& options);

/// The absolute path of a program on this machine. Throws bad input if it cannot be run.
std::filesystem::path checked_testapp_path(const std::string& path);

}  // namespace discobench

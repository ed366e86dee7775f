#include "common/program/testapp_options.hpp"

#include <unistd.h>

#include <cerrno>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {

std::map<std::string, std::string> parse_testapp_programs(const std::vector<std::string>& options) {
  std::map<std::string, std::string> programs;
  for (const std::string& option : options) {
    const auto equals = option.find('=');
    const std::string name = option.substr(0, equals);
    if (equals == std::string::npos || name.empty() || name != printable(name) ||
        name.find_first_of(":,/") != std::string::npos) {
      throw bad_input(
          {"--testapp"}, quote(option) + " is not NAME=PATH",
          "write it as fastdds3=/opt/bin/discobench-testapp-fastdds, with no : , or / in the name");
    }
    if (!programs.emplace(name, option.substr(equals + 1)).second) {
      throw bad_input({"--testapp"}, "the name " + quote(name) + " is given twice", "give each its own name");
    }
  }
  return programs;
}

std::multimap<std::string, std::string> parse_testapp_variables(const std::vector<std::string>& options) {
  std::multimap<std::string, std::string> variables;
  for (const std::string& option : options) {
    const auto colon = option.find(':');
    const auto equals = option.find('=');
    if (equals == std::string::npos || colon >= equals || colon + 1 == equals) {
      throw bad_input({"--testapp-env"}, "its value is not NAME:VAR=VALUE",
                      "write it as fastdds:LD_LIBRARY_PATH=/opt/openssl/lib");
    }
    variables.emplace(option.substr(0, colon), option.substr(colon + 1));
  }
  return variables;
}

std::filesystem::path checked_testapp_path(const std::string& path) {
  const bool runnable = access(path.c_str(), X_OK) == 0;
  const int number = runnable ? EISDIR : errno;
  if (!runnable || std::filesystem::is_directory(path)) {
    throw bad_input({"--testapp"}, "cannot run " + quote(path) + ": " + errno_text(number),
                    "give the path of a test application's program");
  }
  return std::filesystem::absolute(path);
}

}  // namespace discobench

// The subcommands of `discobench`. Each declares its options, and gives what to do once they are parsed.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "common/error.hpp"

namespace CLI {
class App;
}

namespace discobench {

using Action = std::function<ExitStatus()>;

/// Defining one of these in a file of this folder adds a subcommand.
struct Command {
  using Declare = Action (*)(CLI::App&);

  Command(const char* name, Declare declare) noexcept { all().emplace(name, declare); }

  static std::map<std::string, Declare>& all() {
    static std::map<std::string, Declare> commands;
    return commands;
  }
};

}  // namespace discobench

#pragma once

#include <CLI/CLI.hpp>

#include "common/error.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {

/// False if all that was asked for was the help or the version, which it has printed.
inline bool parse_command_line(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", app.get_name() + " " + version());
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    StandardOutput out;
    app.exit(request, out);
    out.flush();
    return false;
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    std::vector<std::string> known;
    for (const CLI::App* command : app.get_subcommands([](const CLI::App*) { return true; })) {
      known.push_back(command->get_name());
    }
    if (commands.empty() && !known.empty() && argc > 1) {
      throw bad_input("unknown command " + quote(argv[1]), suggestion(argv[1], known));
    }
    const bool strays = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr && argc > 2;
    throw bad_input(error.what(), (strays ? "put a value with spaces in quotes, or see " : "see ") +
                                      app.get_name() +
                                      (commands.empty() ? "" : " " + commands[0]->get_name()) + " --help");
  }
}

}  // namespace discobench

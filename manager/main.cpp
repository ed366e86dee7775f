#include "common/program/command_line.hpp"
#include "manager/commands/command.hpp"

int main(int argc, char** argv) {
  using namespace discobench;
  return guarded_main([&] {
    CLI::App app("Measures how DDS discovery scales.", "discobench");
    app.require_subcommand(1);
    std::map<std::string, Action> actions;
    for (const auto& [name, declare] : Command::all()) {
      actions[name] = declare(*app.add_subcommand(name));
    }
    return parse_command_line(app, argc, argv) ? actions.at(app.get_subcommands().front()->get_name())()
                                               : ExitStatus::success;
  });
}

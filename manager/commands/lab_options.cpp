#include "manager/commands/lab_options.hpp"

#include <CLI/CLI.hpp>

#include "common/text.hpp"

namespace discobench {

Clock::duration parse_duration_flag(const std::string& flag, const std::string& text, int max_seconds) {
  double seconds = 0;
  try {
    seconds = parse_seconds(text);
  } catch (const Error& error) {
    throw bad_input({flag}, error.what(), error.hint());
  }
  if (seconds < 1 || seconds > max_seconds) {  // Agents beat twice a second
    throw bad_input({flag}, quote(text) + " is out of range",
                    "give a time from 1s to " + std::to_string(max_seconds) + "s");
  }
  return to_duration(seconds);
}

void declare_lab_options(CLI::App& command, LabOptions& options) {
  const auto repeatable = [&](const char* flag, std::vector<std::string>& values, const char* form,
                              const char* help) {
    command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
  };
  command
      .add_option("--lab", options.lab,
                  "An inventory file, slurm, or local:N for N emulated hosts; local:7 by default")
      ->type_name("LAB");
  command
      .add_option("--limit", options.limit, "Only these groups and hosts of the inventory; !NAME leaves out")
      ->type_name("NAME,...");
  command
      .add_option("--interface", options.interface,
                  "The hosts' interface for DDS traffic, where the inventory names none")
      ->type_name("NAME");
  command
      .add_option("--ssh-config", options.ssh_config, "A configuration for ssh, in place of ~/.ssh/config")
      ->type_name("FILE");
  command.add_flag("--copy-programs", options.copy_programs,
                   "Copy discobench to the hosts even where it is installed");
  command
      .add_option("--credentials", options.credentials,
                  "Use the hosts' standing agents, with what `discobench credentials` issued")
      ->type_name("DIR");
  repeatable("--testapp", options.testapps, "NAME=PATH",
             "Make another test application a value of `middleware`");
  repeatable("--testapp-env", options.testapp_variables, "NAME:VAR=VALUE",
             "Give a test application a variable");
  command
      .add_option_function<std::string>(
          "--host-timeout",
          [&options](const std::string& text) {
            options.host_timeout = parse_duration_flag("--host-timeout", text, 3600);
          },
          "How long a host may be silent before it counts as lost; 30s by default")
      ->type_name("DURATION");
}

}  // namespace discobench

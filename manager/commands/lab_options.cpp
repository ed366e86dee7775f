#include "manager/commands/lab_options.hpp"

#include <CLI/CLI.hpp>

#include "common/text.hpp"

namespace discobench {
namespace {

Clock::duration parse_host_timeout(const std::string& text) {
  const Origin flag{"--host-timeout"};
  double seconds = 0;
  try {
    seconds = parse_seconds(text);
  } catch (const Error& error) {
    throw bad_input(flag, error.what(), error.hint());
  }
  if (seconds < 1 || seconds > 3600) {  // Agents beat twice a second
    throw bad_input(flag, quote(text) + " is out of range", "give a time from 1s to 3600s");
  }
  return to_duration(seconds);
}

}  // namespace

void declare_lab_options(CLI::App& command, LabOptions& options) {
  const auto repeatable = [&](const char* flag, std::vector<std::string>& values, const char* form,
                              const char* help) {
    command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
  };
  command
      .add_option("--lab", options.lab,
                  "An inventory file, slurm, or local:N for N emulated hosts; local:7 by default")
      ->type_name("LAB");
  repeatable("--testapp", options.testapps, "NAME=PATH",
             "Make another test application a value of `middleware`");
  repeatable("--testapp-env", options.testapp_variables, "NAME:VAR=VALUE",
             "Give a test application a variable");
  command
      .add_option_function<std::string>(
          "--host-timeout",
          [&options](const std::string& text) { options.host_timeout = parse_host_timeout(text); },
          "How long a host may be silent before it counts as lost; 30s by default")
      ->type_name("DURATION");
}

}  // namespace discobench

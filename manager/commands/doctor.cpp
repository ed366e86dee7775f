#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "manager/commands/command.hpp"
#include "manager/commands/lab_options.hpp"
#include "manager/commands/lab_report.hpp"

namespace discobench::doctor_command {
namespace {

struct Options {
  DoctorOptions doctor;
  bool list_hosts = false;
};

ExitStatus check(const Options& options) {
  const LabOptions& lab = options.doctor.lab;
  log_to_stderr(lab.log_level);
  if (options.list_hosts) {
    if (!names_inventory(lab.lab)) {
      throw bad_input({"--list-hosts"}, "there is no inventory to list", "name its file with --lab");
    }
    print(describe_inventory(read_inventory_aloud(lab.lab, lab.limit)));
    return ExitStatus::success;
  }
  catch_interrupts();
  const DoctorReport report = check_lab(options.doctor);
  print(report.text);
  return report.errors == 0 ? ExitStatus::success : ExitStatus::failure;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Check a lab's hosts and network, and say how to mend what is wrong");
  declare_lab_options(command, options->doctor.lab);
  command.add_flag("--list-hosts", options->list_hosts,
                   "Only print how the inventory is read; contact no host");
  command.add_option("--domain", options->doctor.domain, "The DDS domain to check; 0 by default")
      ->check(CLI::Range(0, 232));
  command.add_option("--log-level", options->doctor.lab.log_level, "What goes to standard error")
      ->type_name("LEVEL");
  return [options] { return check(*options); };
}

const Command registered("doctor", declare);

}  // namespace
}  // namespace discobench::doctor_command

#include "manager/lab/credentials.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "common/file.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/commands/command.hpp"
#include "manager/commands/lab_options.hpp"
#include "manager/lab/inventory/inventory.hpp"

namespace discobench::credentials_command {
namespace {

struct Options {
  std::string folder;
  std::string inventory;
  std::string limit;
  int days = 5 * 365;
};

ExitStatus issue(const Options& options) {
  const Inventory inventory = read_inventory_aloud(options.inventory, options.limit);
  const std::filesystem::path folder = options.folder;
  if (std::filesystem::exists(folder) &&
      !(std::filesystem::is_directory(folder) && std::filesystem::is_empty(folder))) {
    throw bad_input(quote(options.folder) + " is not an empty folder",
                    "name a new one: agents that have the old credentials trust only those");
  }
  umask(077);
  const LabAuthority authority{std::chrono::days(options.days)};
  for (const InventoryHost& host : inventory.hosts) {
    const std::filesystem::path file = agent_credentials_in(folder, host.name);
    std::filesystem::create_directories(file.parent_path());
    write_private_file(file, authority.for_agent(host.name).text());
  }
  write_private_file(manager_credentials_in(folder), authority.for_manager().text());
  print(
      fmt::format("Issued credentials for the manager and {}, valid for {}.\n"
                  "Install {} on each host as /etc/discobench/agent.pem, as deploy/playbook.yml does.\n"
                  "Then pass --credentials {} to `run` and `doctor`.\n",
                  count_of(inventory.hosts.size(), "host"), count_of(options.days, "day"),
                  printable(agent_credentials_in(folder, "HOST").string()), printable(options.folder)));
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Issue lasting TLS credentials for standing agents");
  command.add_option("DIR", options->folder, "A new folder for them")->required();
  command.add_option("--lab", options->inventory, "An inventory file")->required()->type_name("LAB");
  command.add_option("--limit", options->limit, "Only these groups and hosts")->type_name("NAME,...");
  command.add_option("--days", options->days, "How long they are valid; five years by default")
      ->check(CLI::Range(1, 36500));
  return [options] { return issue(*options); };
}

const Command registered("credentials", declare);

}  // namespace
}  // namespace discobench::credentials_command

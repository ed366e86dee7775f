#include "monitor/export/schema.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "manager/advice/cures.hpp"
#include "manager/commands/command.hpp"
#include "manager/points/notice_page.hpp"

namespace discobench::schema_command {
namespace {

std::string command_page() {
  std::string text =
      "# Commands\n\n`discobench schema commands` writes this page. [Campaigns](campaigns.md#exit-statuses) "
      "has the exit statuses.\n";
  for (const auto& [name, declare] : Command::all()) {
    CLI::App command;
    const Action keeps_the_options = declare(command);
    text +=
        fmt::format("\n## {}\n\n{}.\n\n| Argument | Meaning |\n|---|---|\n", name, command.get_description());
    for (const CLI::Option* option : command.get_options()) {
      // The library's own names for a value are TEXT, UINT and the like.
      const std::string value = option->get_items_expected_max() == 0 ||
                                        (option->get_positional() && option->get_type_name() == "TEXT")
                                    ? ""
                                    : " " + option->get_type_name();
      text += option == command.get_help_ptr()
                  ? ""
                  : fmt::format("| `{}{}` | {} |\n", option->get_name(), replace_all(value, "|", "\\|"),
                                replace_all(option->get_description(), "<", "\\<"));
    }
  }
  return text;
}

Action declare(CLI::App& command) {
  auto part = std::make_shared<std::string>("campaign");
  command.description(
      "Print the JSON Schema of campaigns, or the table of keys, columns, notices, cures or commands");
  command.add_option("PART", *part, "The JSON Schema by default")
      ->type_name("campaign|keys|columns|notices|cures|commands");
  return [part] {
    print(choose<std::string (*)()>("PART", *part,
                                    {{"campaign", campaign_json_schema},
                                     {"keys", table_of_keys},
                                     {"columns", table_of_columns},
                                     {"notices", notice_page},
                                     {"cures", cure_page},
                                     {"commands", command_page}})());
    return ExitStatus::success;
  };
}

const Command registered("schema", declare);

}  // namespace
}  // namespace discobench::schema_command

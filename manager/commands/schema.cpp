#include "monitor/export/schema.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "manager/commands/command.hpp"
#include "manager/points/notice_page.hpp"

namespace discobench::schema_command {
namespace {

Action declare(CLI::App& command) {
  auto part = std::make_shared<std::string>("campaign");
  command.description("Print the JSON Schema of campaigns, or the table of keys, columns or notices");
  command.add_option("PART", *part, "The JSON Schema by default")->type_name("campaign|keys|columns|notices");
  return [part] {
    print(choose<std::string (*)()>("PART", *part,
                                    {{"campaign", campaign_json_schema},
                                     {"keys", table_of_keys},
                                     {"columns", table_of_columns},
                                     {"notices", notice_page}})());
    return ExitStatus::success;
  };
}

const Command registered("schema", declare);

}  // namespace
}  // namespace discobench::schema_command

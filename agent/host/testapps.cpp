#include "agent/host/testapps.hpp"

#include <unistd.h>

#include "common/file.hpp"
#include "common/program/app_options.hpp"
#include "common/program/process.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

constexpr auto patience = std::chrono::seconds(30);
constexpr std::size_t max_answer_bytes = 8 << 20;

std::string contents(const Descriptor& file, std::size_t limit) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), limit);
}

template <typename Answer>
Answer ask(Launch launch, const std::string& request) {
  const TemporaryFolder folder(launch.folder);
  const Descriptor input = memory_file(request);
  const Descriptor log = memory_file();
  const Descriptor output = memory_file();
  launch.folder = folder.path();
  launch.descriptors = {input.get(), log.get(), log.get(), output.get()};
  const std::optional<int> status = Process(launch).wait_for(patience);
  Answer answer;
  if (status != 0 || !answer.ParseFromString(contents(output, max_answer_bytes))) {
    throw bad_input(launch.program.string() + " gave no answer to `" + launch.arguments[0] + "`: it " +
                        (status ? describe_exit(*status) : "did not end") + ". " +
                        printable(trim(contents(log, 2000).substr(0, 2000))),
                    "it must be a discobench test application that can find its libraries");
  }
  return answer;
}

}  // namespace

Launch Testapp::launch(const std::string& mode, const std::filesystem::path& folder) const {
  Launch launch{.program = program, .arguments = {mode}, .environment = environment, .folder = folder};
  if (app) {  // It runs as if the agent's user had typed its command
    const AppCommand command = read_app_command(*app);
    launch.environment = own_environment();
    launch.arguments.push_back(std::filesystem::current_path());
    for (const std::vector<std::string>& words :
         {environment, command.variables, {command.program.string()}, command.arguments}) {
      launch.arguments.insert(launch.arguments.end(), words.begin(), words.end());
    }
  }
  return launch;
}

v1::Description Testapp::describe(const std::filesystem::path& folder) const {
  if (app) {
    return describe_app(*app);
  }
  auto description = ask<v1::Description>(launch("describe", folder), "");
  if (description.protocol_version() != testapp_protocol_version) {
    throw bad_input(description.protocol_version() == 0
                        ? program.string() + " is not a discobench test application"
                        : program.string() + " speaks protocol " +
                              std::to_string(description.protocol_version()) + ", and this agent " +
                              std::to_string(testapp_protocol_version),
                    "build it from this version of discobench");
  }
  return description;
}

v1::Resolution Testapp::resolve(const v1::Configuration& configuration,
                                const std::filesystem::path& folder) const {
  return app ? resolve_app(*app, configuration)
             : ask<v1::Resolution>(launch("resolve", folder), configuration.SerializeAsString());
}

Testapps configure_testapps(const std::vector<std::string>& programs, const std::vector<std::string>& apps,
                            const std::vector<std::string>& variables) {
  Testapps testapps;
  const std::string prefix = "discobench-testapp-";
  for (const auto& entry : std::filesystem::directory_iterator(program_folder())) {
    if (const std::string file = entry.path().filename(); file.starts_with(prefix)) {
      testapps[file.substr(prefix.size())] = {.program = entry.path(), .may_be_missing = true};
    }
  }
  for (const auto& [name, path] : parse_testapp_programs(programs)) {
    testapps[name] = {.program = checked_testapp_path(path)};
  }
  for (const auto& [name, command] : parse_apps(apps)) {
    if (!testapps.emplace(name, Testapp{program_folder() / app_keeper_program, {}, true, command}).second) {
      throw bad_input({"--app"}, "the name " + quote(name) + " is taken", "give each program its own name");
    }
  }
  for (const auto& [name, variable] : parse_testapp_variables(variables)) {
    find_testapp(testapps, name);
    testapps[name].environment.push_back(variable);
  }
  return testapps;
}

const Testapp& find_testapp(const Testapps& testapps, const std::string& name) {
  if (const auto found = testapps.find(name); found != testapps.end()) {
    return found->second;
  }
  std::vector<std::string> names;
  for (const auto& entry : testapps) {
    names.push_back(entry.first);
  }
  throw bad_input("there is no test application " + quote(name), suggestion(name, names));
}

}  // namespace discobench

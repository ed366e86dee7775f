#include "agent/host/testapps.hpp"

#include <unistd.h>

#include "agent/host/apps.hpp"
#include "common/file.hpp"
#include "common/program/app_options.hpp"
#include "common/program/process.hpp"
#include "common/program/program.hpp"
#include "common/program/testapp_options.hpp"
#include "common/schema/field.hpp"
#include "common/schema/ros.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

constexpr auto patience = std::chrono::seconds(30);
constexpr std::size_t max_answer_bytes = 8 << 20;
constexpr std::size_t max_said_bytes = 2000;

std::string contents(const Descriptor& file, std::size_t limit) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), limit);
}

template <typename Answer>
Answer ask(Launch launch, const std::string& request, const Secrets& secrets) {
  const TemporaryFolder folder(launch.folder);
  const Descriptor input = memory_file(request);
  const Descriptor log = memory_file();
  const Descriptor output = memory_file();
  launch.folder = folder.path();
  launch.descriptors = {input.get(), log.get(), log.get(), output.get()};
  const std::optional<int> status = Process(launch).wait_for(patience);
  Answer answer;
  if (status != 0 || !answer.ParseFromString(contents(output, max_answer_bytes))) {
    const std::string said = contents(log, max_said_bytes).substr(0, max_said_bytes);
    throw bad_input(launch.program.string() + " gave no answer to `" + launch.arguments[0] + "`: it " +
                        (status ? describe_exit(*status) : "did not end") + ". " +
                        printable(trim(secrets.hidden(said, said.size() == max_said_bytes))),
                    "it must be a discobench test application that can find its libraries");
  }
  return answer;
}

/// Of two with one name, the later counts.
void record_variables(const std::vector<std::string>& variables, v1::Description& description) {
  for (const std::string& variable : variables) {
    const std::string name = variable.substr(0, variable.find('='));
    (*description.mutable_variables())[printable(name)] = short_hash(variable, name);
  }
}

/// A QoS file may have had variables filled in.
void hide_in(v1::Resolution& resolution, const Secrets& secrets) {
  std::vector texts{resolution.mutable_effective_qos(), resolution.mutable_unsupported(),
                    resolution.mutable_keeps_to_one_host()};
  if (resolution.has_refusal()) {
    texts.insert(texts.end(), {resolution.mutable_refusal()->mutable_cause(),
                               resolution.mutable_refusal()->mutable_hint()});
  }
  for (std::string& text : *resolution.mutable_overrides()) {
    texts.push_back(&text);
  }
  for (v1::Resolution::Ceiling& ceiling : *resolution.mutable_ceilings()) {
    texts.push_back(ceiling.mutable_setting());
  }
  for (std::string* text : texts) {
    *text = printable(secrets.hidden(*text));
  }
}

}  // namespace

Secrets Testapp::secrets() const {
  const AppCommand command = app ? read_app_command(*app) : AppCommand();
  Secrets secrets;
  for (const std::vector<std::string>& variables : {environment, command.variables}) {
    std::ranges::for_each(variables, [&](const std::string& variable) { secrets.add_variable(variable); });
  }
  std::ranges::for_each(command.arguments, [&](const std::string& word) { secrets.add_argument(word); });
  for (const std::string& variable : app ? own_environment() : std::vector<std::string>()) {
    secrets.add_inherited(variable);
  }
  return secrets;
}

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
    v1::Description description = describe_app(*app);
    for (const std::vector<std::string>& variables :
         {middleware_variables(own_environment()), environment, read_app_command(*app).variables}) {
      record_variables(variables, description);
    }
    return description;
  }
  auto description = ask<v1::Description>(launch("describe", folder), "", secrets());
  if (description.protocol_version() == 0) {
    throw bad_input(program.string() + " is not a discobench test application",
                    "use --app for a program of your own");
  }
  if (description.protocol_version() != testapp_protocol_version || description.release() != version()) {
    throw bad_input(fmt::format("{} is of {}, and this agent of release {}", program.string(),
                                description.release().empty() ? "an earlier release"
                                                              : "release " + printable(description.release()),
                                version()),
                    "build it again from this release of discobench");
  }
  record_variables(environment, description);
  return description;
}

v1::Resolution Testapp::resolve(const v1::Configuration& configuration,
                                const std::filesystem::path& folder) const {
  if (app) {
    return resolve_app(*app, configuration);
  }
  const Secrets given = secrets();
  auto resolution = ask<v1::Resolution>(launch("resolve", folder), configuration.SerializeAsString(), given);
  hide_in(resolution, given);
  return resolution;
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
    if (!testapps.emplace(name, Testapp{program_folder() / app_supervisor_program, {}, true, command})
             .second) {
      throw bad_input({"--app"}, "the name " + quote(name) + " is taken", "give each program its own name");
    }
  }
  for (const auto& [name, variable] : parse_testapp_variables(variables)) {
    find_testapp(testapps, name);
    testapps[name].environment.push_back(variable);
    for (const Distro& distro : distros) {  // `ros_distro` may choose one of these in its place
      if (const auto found = testapps.find(name + "-" + spelling(distro.distro));
          found != testapps.end() && !found->second.app) {
        found->second.environment.push_back(variable);
      }
    }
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
